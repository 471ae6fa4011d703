"""The commands `show` and `export`. They load NumPy only for the formats that need it."""

import re
import shutil
import sys
from collections.abc import Iterable
from pathlib import PurePath
from typing import Any, TypeAlias

from toolz import dissoc

import treecraft
from treecraft.cli.console import colorize_text, supports_ansi
from treecraft.cli.export_formats import EXPORT_FORMATS
from treecraft.cli.option_records import ExportOptions, reject_options, select_specified_options
from treecraft.cli.streams import (
    escape_for_terminal,
    format_input_name,
    read_input_bytes,
    validate_paths,
    write_bytes,
    write_lines,
)
from treecraft.errors import TreecraftError
from treecraft.model.record import Model
from treecraft.model.serialization import deserialize_model, serialize_model
from treecraft.tree import Tree, render_lines

ModelOrPhylogenies: TypeAlias = Model | list[Tree[Any]]

_EXPORTED_PHYLOGRAM_WIDTH = 80
_BRANCH_LINES_PATTERN = re.compile("^[│├└─ ]*")
_JSON_OBJECT_START_PATTERN = re.compile(rb"(\xef\xbb\xbf)?\s*\{")  # Allows a byte order mark.


def run_show(
    path: str, *, style: str | None, max_depth: int | None, width: int | None, as_json: bool
) -> None:
    """Print the model at `path`, or each tree of a Newick file as a phylogram."""
    contents = _read_tree_file(path)
    if as_json:
        write_bytes([serialize_model(_require_model(contents, "--json"))])
    elif isinstance(contents, Model):
        print_model(contents, style or "unicode", max_depth)
    else:
        for index, phylogeny in enumerate(contents):
            if index:
                write_lines([""])
            write_lines(_render_phylogeny(phylogeny, style, max_depth, width))


def run_export(
    path: str, output_path: str | None, format_name: str | None, options: ExportOptions
) -> None:
    """Write the model at `path`, or the only tree of a Newick file, in another format."""
    validate_paths(output_path, path)
    format_name = format_name or _infer_format_name(output_path)
    export_format = EXPORT_FORMATS[format_name]
    keyword_arguments = select_specified_options(options._asdict())
    reject_options(dissoc(keyword_arguments, *export_format.option_names), format_name)
    if "output_name" in keyword_arguments:
        keyword_arguments["output"] = keyword_arguments.pop("output_name")
    contents = _read_tree_file(path)
    if isinstance(contents, list) and len(contents) > 1:
        raise TreecraftError(
            f"{format_input_name(path)} contains {len(contents)} trees. Export one at a time."
        )
    if export_format.requires_model:
        _require_model(contents, f"--format {format_name}")
    if isinstance(contents, list) and format_name == "text":
        width = _EXPORTED_PHYLOGRAM_WIDTH
        lines = _render_phylogeny(contents[0], options.style, options.max_depth, width)
    else:
        export_function = getattr(treecraft, export_format.function_name)
        model_or_phylogeny = contents[0] if isinstance(contents, list) else contents
        text = str(export_function(model_or_phylogeny, **keyword_arguments))
        lines = escape_for_terminal(text.removesuffix("\n").split("\n"), output_path)
    write_lines(lines, output_path)


def print_model(model: Model, style: str = "unicode", max_depth: int | None = None) -> None:
    """Print the tree of `model`. On a terminal, the unicode style has faint branch lines."""
    lines: Iterable[str] = render_lines(model, style, max_depth=max_depth)
    if style == "unicode" and supports_ansi(sys.stdout):
        lines = map(_dim_branch_lines, lines)
    write_lines(lines)


def _dim_branch_lines(line: str) -> str:
    return _BRANCH_LINES_PATTERN.sub(
        lambda match: colorize_text(match[0], "faint", sys.stdout), line
    )


def _read_tree_file(path: str) -> ModelOrPhylogenies:
    content, input_name = read_input_bytes(path), format_input_name(path)
    if path.lower().endswith(".json") or _JSON_OBJECT_START_PATTERN.match(content):
        return deserialize_model(content, input_name)
    try:
        return treecraft.phylo.from_newick_all(content.decode())
    except (TreecraftError, UnicodeError) as error:
        raise TreecraftError(
            f"{input_name} is not a model, and cannot be read as Newick in UTF-8. {error}"
        ) from None


def _require_model(contents: ModelOrPhylogenies, option: str) -> Model:
    if not isinstance(contents, Model):
        raise TreecraftError(f"{option} is only for models, but the input is a Newick file.")
    return contents


def _render_phylogeny(
    phylogeny: Tree[Any], style: str | None, max_depth: int | None, width: int | None
) -> Iterable[str]:
    """Return `phylogeny` as text in `style` or, if that is None, as a phylogram."""
    if style:
        return render_lines(phylogeny, style, max_depth=max_depth)
    if max_depth is not None:
        phylogeny = treecraft.cut(max_depth, phylogeny)
    return [treecraft.phylo.phylogram(phylogeny, width=width or shutil.get_terminal_size().columns)]


def _infer_format_name(output_path: str | None) -> str:
    extension = PurePath(output_path or "").suffix.lower()
    for format_name, export_format in EXPORT_FORMATS.items():
        if extension in export_format.extensions:
            return format_name
    raise TreecraftError(
        f"Choose a --format from {', '.join(EXPORT_FORMATS)}, "
        "or an --output with that format's extension, such as tree.svg."
    )
