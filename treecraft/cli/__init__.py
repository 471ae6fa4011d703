"""The command line's entry point, which converts exceptions to messages and exit codes."""

import atexit
import gc
import os
import sys
import warnings
from collections.abc import Sequence
from enum import IntEnum

import click

from treecraft.cli.commands import root_command
from treecraft.cli.console import discard_stdout, print_diagnostic
from treecraft.cli.usage import print_usage_error
from treecraft.errors import TreecraftError
from treecraft.runtime.gc_pause import pause_gc


class ExitCode(IntEnum):
    """The process's exit status. The last two are what a shell reports for SIGINT and SIGPIPE."""

    SUCCESS = 0
    INPUT_ERROR = 1
    USAGE_ERROR = 2
    INTERRUPTED = 130
    BROKEN_PIPE = 141


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command in `arguments`, by default `sys.argv[1:]`, and return its exit code."""
    # numba creates many objects, which the collector would scan during import and again at exit.
    atexit.register(gc.freeze)
    # No command multiplies large matrices, and OpenBLAS's idle threads busy-wait during start-up.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        with warnings.catch_warnings(), pause_gc():
            warnings.showwarning = _print_warning
            exit_code = _run_command(sys.argv[1:] if arguments is None else arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        discard_stdout()
        return ExitCode.BROKEN_PIPE
    except KeyboardInterrupt:
        return ExitCode.INTERRUPTED
    return exit_code


def _run_command(arguments: Sequence[str]) -> ExitCode:
    try:
        # `root_command.main` would exit with 1 after Ctrl-C or a broken pipe.
        with root_command.make_context("treecraft", list(arguments)) as context:
            root_command.invoke(context)
    except click.exceptions.Exit:  # Raised after --help and --version.
        return ExitCode.SUCCESS
    except click.UsageError as error:
        print_usage_error(error)
        return ExitCode.USAGE_ERROR
    except TreecraftError as error:
        print_diagnostic("error", str(error))
        return ExitCode.INPUT_ERROR
    except MemoryError:
        print_diagnostic("error", "Out of memory. Use fewer rows or columns.")
        return ExitCode.INPUT_ERROR
    return ExitCode.SUCCESS


def _print_warning(message: Warning | str, *_args: object, **_kwargs: object) -> None:
    """Replace `warnings.showwarning`: print `message` on one line, without its source location."""
    print_diagnostic("warning", " ".join(str(message).split()))
