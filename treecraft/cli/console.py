"""Messages on standard error. Colour and the progress bar appear only on a terminal."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, TextIO

_ANSI_STYLE_CODES = {"error": "1;31", "warning": "1;33", "faint": "2"}


def supports_ansi(stream: TextIO) -> bool:
    """Return whether `stream` is a terminal that interprets ANSI escape codes."""
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def colorize_text(text: str, style: Literal["error", "warning", "faint"], stream: TextIO) -> str:
    """Return `text` in `style`, or unchanged if NO_COLOR is set or `stream` lacks ANSI support."""
    if not text or os.environ.get("NO_COLOR") or not supports_ansi(stream):
        return text
    return f"\x1b[{_ANSI_STYLE_CODES[style]}m{text}\x1b[0m"


def print_message(*lines: str) -> None:
    """Print `lines` to standard error, with control characters escaped."""
    from treecraft.tree import escape_unprintable  # It imports attrs, which --help does not need.

    print(*map(escape_unprintable, lines), sep="\n", file=sys.stderr)


def print_diagnostic(severity: Literal["error", "warning"], message: str) -> None:
    """Print `message` to standard error, prefixed with `severity`."""
    print(colorize_text(f"{severity}:", severity, sys.stderr), end=" ", file=sys.stderr)
    print_message(*message.split("\n"))


def discard_stdout() -> None:
    """Redirect standard output to the null device, so that Python's flush at exit cannot fail."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def show_progress(initial_stage: str, quiet: bool) -> Iterator[None]:
    """Show the library's progress reports in a bar that is erased when the block exits."""
    from treecraft.runtime.progress import use_progress_callback

    if quiet or not supports_ansi(sys.stderr):
        # Without any callback, the library prints its own notice when it compiles.
        with use_progress_callback(lambda stage, completed_fraction: None):
            yield
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    task_id = bar.add_task(initial_stage, total=None)

    def update_bar(stage: str, completed_fraction: float | None) -> None:
        # Assigned directly, because `update(total=None)` leaves the total unchanged.
        bar.tasks[0].total = None if completed_fraction is None else 1
        description = "compiling (the first run takes longer)" if stage == "compiling" else stage
        bar.update(task_id, description=description, completed=completed_fraction or 0)

    with bar, use_progress_callback(update_bar):
        yield
