"""The command `predict`."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import PurePath
from typing import TypeAlias

import treecraft
from treecraft.cli.console import show_progress
from treecraft.cli.option_records import OutputOptions, ReadArguments
from treecraft.cli.row_writers import (
    Cells,
    Columns,
    format_delimited,
    format_json_array,
    format_json_lines,
)
from treecraft.cli.streams import (
    escape_for_terminal,
    parse_column_names,
    read_data_source,
    read_model,
    validate_paths,
    write_lines,
)
from treecraft.errors import TreecraftError
from treecraft.model.formatting import format_value
from treecraft.model.record import Model
from treecraft.table.columns import DataSource

RowFormatter: TypeAlias = Callable[[Columns], Iterator[str]]

_FORMATTERS_BY_EXTENSION: dict[str, RowFormatter] = {
    ".tsv": partial(format_delimited, delimiter="\t"),
    ".json": format_json_array,
    ".jsonl": format_json_lines,
    ".ndjson": format_json_lines,
}
_UNSUPPORTED_OUTPUT_EXTENSIONS = (".gz", ".ods", ".parquet", ".xls", ".xlsx", ".zip")


def run_predict(
    model_path: str,
    read_options: ReadArguments,
    output_options: OutputOptions,
    *,
    probabilities: bool,
    keep: Iterable[str],
    keep_all: bool,
) -> None:
    """Write the copied columns, the prediction and optionally the probabilities of each row."""
    output_path = output_options.output_path
    validate_paths(output_path, model_path, read_options.path)
    format_rows = _select_row_formatter(output_options)
    model = read_model(model_path)
    with show_progress("reading", output_options.quiet):
        source = read_data_source(read_options)
        copied_columns = _copy_columns(source, keep, keep_all)
        result_columns = _compute_result_columns(model, source, probabilities)
    if duplicate_names := copied_columns.keys() & result_columns.keys():
        raise TreecraftError(
            f"The input column {min(duplicate_names)!r} conflicts with an output column. "
            "Rename the input column, or use --keep without it."
        )
    lines = format_rows(copied_columns | result_columns)
    write_lines(escape_for_terminal(lines, output_path), output_path)


def _select_row_formatter(options: OutputOptions) -> RowFormatter:
    extension = PurePath(options.output_path or "").suffix.lower()
    if extension in _UNSUPPORTED_OUTPUT_EXTENSIONS:
        raise TreecraftError(
            f"Predictions cannot be written as {extension}. Use .csv, .tsv, .json or .jsonl."
        )
    formatter = _FORMATTERS_BY_EXTENSION.get(extension, format_delimited)
    if options.as_json and formatter is not format_json_lines:
        return format_json_array
    return formatter


def _copy_columns(source: DataSource, keep: Iterable[str], keep_all: bool) -> dict[str, Cells]:
    names: Iterable[str] = source.column_names
    if not keep_all:
        names = map(source.resolve_column_name, parse_column_names(keep, source))
    return {name: source.cells(name) for name in names}


def _compute_result_columns(
    model: Model, source: DataSource, probabilities: bool
) -> dict[str, Cells]:
    output_names = model.objective.output_names if model.objective else ()
    # Without a prefix, an output would have the name of its target column, which --keep can copy.
    names = [f"predicted_{name}" for name in output_names] or ["prediction"]
    predictions = treecraft.predict(model, source).reshape(-1, len(names))
    columns: dict[str, Cells] = dict(zip(names, predictions.T, strict=True))
    if probabilities:
        probability_columns = treecraft.predict_proba(model, source).T
        for label, column in zip(model.classes, probability_columns, strict=True):
            columns[f"p_{format_value(label)}"] = column
    return columns
