"""Reading a command's inputs and writing its result. The path "-" is a standard stream."""

import json
import os
import sys
from collections.abc import Iterable
from math import isfinite
from typing import TYPE_CHECKING, Any

from toolz import partition_all

from treecraft.cli.console import discard_stdout
from treecraft.cli.option_records import ReadArguments
from treecraft.errors import TreecraftError
from treecraft.model.record import Model
from treecraft.model.serialization import deserialize_model, read_model_file, read_model_stream
from treecraft.runtime.atomic_write import build_file_error, is_same_file, write_atomically
from treecraft.tree import escape_unprintable

if TYPE_CHECKING:
    from treecraft.files.source import FileSource
    from treecraft.table.columns import DataSource

_LINES_PER_WRITE = 4096
_STDIN_DESCRIPTOR = 0
_STDOUT_DESCRIPTOR = 1


def read_data_source(options: ReadArguments) -> "FileSource":
    """Return the table in the file `options.path`."""
    from treecraft.files.reader import read_table  # It imports NumPy, which `show` does not need.

    return read_table(**options.build_keywords())


def parse_column_names(option_values: Iterable[str], source: "DataSource") -> list[str]:
    """Return the names in `option_values`, splitting at commas unless a value names a column."""
    names: list[str] = []
    for value in option_values:
        if "," in value and not _has_column(source, value):
            names += map(str.strip, value.split(","))
        else:
            names.append(value)
    return names


def read_input_bytes(path: str) -> bytes:
    """Return the contents of a model file or a Newick file."""
    if path == "-":
        return read_model_stream(sys.stdin.buffer, format_input_name(path))
    return read_model_file(path)


def read_model(path: str) -> Model:
    """Return the model saved at `path`."""
    return deserialize_model(read_input_bytes(path), format_input_name(path))


def format_input_name(path: str) -> str:
    """Return the name of the input `path` for the start of a message."""
    return "Standard input" if path == "-" else path


def is_stdout(path: str | None) -> bool:
    """Return whether writing to `path` writes to standard output."""
    return path is None or path == "-" or is_same_file(_STDOUT_DESCRIPTOR, path)


def validate_paths(output_path: str | None, *input_paths: str) -> None:
    """Raise TreecraftError if two inputs are "-", or `output_path` is an input or is invalid.

    Commands call this first, so that such an error does not follow a long computation.
    """
    if input_paths.count("-") > 1:
        raise TreecraftError("Only one input can be standard input (-). Pass a path for the other.")
    if output_path is None or output_path == "-":
        return
    if os.path.isdir(output_path or "."):
        raise TreecraftError(
            f"Cannot write {output_path!r}: it is a directory. Pass a file path to --output."
        )
    output_directory = os.path.dirname(output_path) or "."
    if not os.path.isdir(output_directory):
        raise TreecraftError(
            f"Cannot write {output_path}: there is no directory {output_directory}. Create it."
        )
    if os.path.isfile(output_path) and any(_is_input(output_path, path) for path in input_paths):
        raise TreecraftError(
            f"{output_path} is an input and would be overwritten. Pass another path to --output."
        )


def escape_for_terminal(lines: Iterable[str], path: str | None) -> Iterable[str]:
    """Return `lines`, with control characters escaped if writing to `path` reaches a terminal."""
    return map(escape_unprintable, lines) if is_stdout(path) and sys.stdout.isatty() else lines


def write_lines(lines: Iterable[str], path: str | None = None) -> None:
    """Write `lines` in UTF-8 to the file `path` or to standard output."""
    batches = ("\n".join(batch) + "\n" for batch in partition_all(_LINES_PER_WRITE, lines))
    write_bytes((batch.encode(errors="backslashreplace") for batch in batches), path)


def write_json(result: Any) -> None:
    """Write `result` to standard output as JSON, with null for NaN and infinities."""
    write_lines([json.dumps(_replace_non_finite(result), ensure_ascii=False, indent=2)])


def write_bytes(chunks: Iterable[bytes], path: str | None = None) -> None:
    """Write `chunks` atomically to the file `path`, or to standard output."""
    if path is not None and path != "-":
        with write_atomically(path) as file:
            file.writelines(chunks)
        return
    try:
        sys.stdout.buffer.writelines(chunks)
        sys.stdout.buffer.flush()
    except OSError as error:
        discard_stdout()
        if isinstance(error, BrokenPipeError):
            raise
        raise build_file_error("write", "the result", error) from error


def _has_column(source: "DataSource", name: str) -> bool:
    try:
        source.resolve_column_name(name)
    except TreecraftError:
        return False
    return True


def _is_input(output_path: str, input_path: str) -> bool:
    """Return whether both paths refer to one file, directly or through links or redirection."""
    if input_path == "-":
        return is_same_file(_STDIN_DESCRIPTOR, output_path)
    return os.path.exists(input_path) and os.path.samefile(output_path, input_path)


def _replace_non_finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _replace_non_finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_replace_non_finite, value))
    return None if isinstance(value, float) and not isfinite(value) else value
