"""The click parameters that several commands share."""

import os
from contextlib import suppress
from functools import partial

from click import Argument, BadParameter, Choice, IntRange, Option, Parameter

from treecraft.cli.option_records import ClassWeightSpec
from treecraft.cli.usage import SectionOption

POSITIVE_INTEGER = IntRange(min=1)

_build_read_option = partial(
    SectionOption, section="Reading DATA (needed only where a message names the option)"
)
_build_column_option = partial(SectionOption, section="Columns")
_build_learner_option = partial(
    SectionOption, section="Learning (`treecraft plugins` lists the names)"
)


def expand_path(path: str) -> str:
    """Expand a leading ~, which a shell does not do in --output=~/model.json."""
    return os.path.expanduser(path)


def build_output_option(help_text: str) -> Option:
    """Return the option -o/--output."""
    return Option(
        ["-o", "--output", "output_path"], type=expand_path, metavar="FILE", help=help_text
    )


def build_column_options(*, requires_target: bool) -> list[Option]:
    """Return the options for the fields of ColumnOptions."""
    return [
        _build_column_option(
            ["-t", "--target"],
            required=requires_target,
            multiple=True,
            metavar="COLUMN",
            help="The column to predict. Repeat it to predict several numeric columns.",
        ),
        _build_column_option(
            ["--task"],
            type=Choice(["classification", "regression"]),
            metavar="TASK",
            help="classification or regression.",
        ),
        _build_column_option(["--weights"], metavar="COLUMN", help="The column of row weights."),
        _build_column_option(
            ["--categorical"],
            multiple=True,
            metavar="COLUMNS",
            help="Columns to treat as categorical, such as zip,ward.",
        ),
        _build_column_option(
            ["--drop"], multiple=True, metavar="COLUMNS", help="Columns to exclude from training."
        ),
        _build_column_option(
            ["--features"],
            multiple=True,
            metavar="COLUMNS",
            help="The only columns to learn from, even if they look like identifiers.",
        ),
    ]


def _parse_class_weight(text: str) -> ClassWeightSpec:
    if text == "balanced":
        return "balanced"
    class_name, _, weight = text.rpartition("=")
    with suppress(ValueError):
        if class_name:
            return class_name, float(weight)
    raise BadParameter(f"expected 'balanced' or CLASS=WEIGHT, as in yes=5, but got {text!r}.")


def _parse_monotonic(text: str) -> tuple[str, int]:
    column_name, _, direction = text.rpartition("=")
    with suppress(ValueError):
        if column_name and int(direction) in (-1, 0, 1):
            return column_name, int(direction)
    raise BadParameter(f"expected COLUMN=1 or COLUMN=-1, as in income=-1, but got {text!r}.")


def _parse_cost(text: str) -> tuple[str, float]:
    class_names, _, cost = text.rpartition("=")
    with suppress(ValueError):
        if ":" in class_names:
            return class_names, float(cost)
    raise BadParameter(f"expected TRUE:PREDICTED=COST, as in bad:good=5, but got {text!r}.")


GROUPS_OPTION = _build_column_option(
    ["--groups"], metavar="COLUMN", help="Hold out rows together if they share this column's value."
)
JSON_OPTION = Option(["--json", "as_json"], is_flag=True, help="Print the result as JSON.")
QUIET_OPTION = Option(["-q", "--quiet"], is_flag=True, help="Hide the summary and progress bar.")
SAVE_OPTION = build_output_option("Save the model, and print only the top of a large tree.")

READ_PARAMETERS: list[Parameter] = [
    Argument(
        ["path"],
        type=expand_path,
        metavar="DATA",
        help="A CSV, TSV, ARFF, JSON Lines, Parquet or Excel file; - is standard input.",
    ),
    _build_read_option(
        ["--delimiter"], metavar="CHAR", help="The field delimiter, such as ';' or tab."
    ),
    _build_read_option(
        ["--decimal"],
        type=Choice([".", ","]),
        metavar="MARK",
        help="The decimal separator, '.' or ','.",
    ),
    _build_read_option(
        ["--dates"], type=Choice(["dmy", "mdy"]), help="The order of day and month in dates."
    ),
    _build_read_option(
        ["--missing"], multiple=True, metavar="TEXT", help="A missing-value marker. Repeatable."
    ),
    _build_read_option(["--encoding"], metavar="NAME", help="The text encoding, such as cp932."),
    _build_read_option(["--sheet"], metavar="NAME", help="The sheet of a workbook."),
    _build_read_option(
        ["--header"], type=POSITIVE_INTEGER, metavar="LINE", help="The header's line number."
    ),
    _build_read_option(
        ["--no-header"], is_flag=True, help="Read the first row as data; name columns x0, x1, ..."
    ),
    _build_read_option(
        ["--skip"],
        type=POSITIVE_INTEGER,
        multiple=True,
        metavar="LINE",
        help="A line to skip, such as a row of units. Repeatable.",
    ),
    _build_read_option(["--allow-totals"], is_flag=True, help="Keep a row detected as a total."),
]

LEARNER_OPTIONS = [
    _build_learner_option(
        ["--criterion"],
        metavar="NAME",
        help="The split criterion or objective, such as gini or poisson=EXPOSURE_COLUMN.",
    ),
    _build_learner_option(
        ["--stop"],
        multiple=True,
        metavar="RULE",
        help="A stopping rule, such as max_depth=3. Repeatable.",
    ),
    _build_learner_option(
        ["--prune"],
        multiple=True,
        metavar="PRUNER",
        help="A pruner, such as pessimistic. Repeatable.",
    ),
    _build_learner_option(
        ["--multiway/--two-way"],
        default=None,
        help="Split into one branch per category (grow's default) or two groups (fit's default).",
    ),
    _build_learner_option(
        ["--min-branch"],
        type=float,
        metavar="WEIGHT",
        help="The minimum total weight of a branch's rows.",
    ),
    _build_learner_option(
        ["--missing-strategy"],
        type=Choice(["learned", "fractional"]),
        metavar="NAME",
        help="A missing value takes one branch (learned, fit's default) or all (fractional).",
    ),
    _build_learner_option(
        ["--monotonic"],
        type=_parse_monotonic,
        multiple=True,
        metavar="SPEC",
        help="COLUMN=1 if the prediction, or the second class's probability, must never fall as "
        "COLUMN rises; COLUMN=-1 if it must never rise. Repeatable.",
    ),
    _build_learner_option(
        ["--cost"],
        type=_parse_cost,
        multiple=True,
        metavar="SPEC",
        help="TRUE:PREDICTED=COST, such as bad:good=5; other errors cost 1. Repeatable.",
    ),
    _build_learner_option(
        ["--threads"],
        type=POSITIVE_INTEGER,
        metavar="N",
        help="The number of threads (default: all cores).",
    ),
]

FIT_ONLY_OPTIONS = [
    _build_learner_option(
        ["--max-leaves"], type=POSITIVE_INTEGER, metavar="N", help="The maximum number of leaves."
    ),
    _build_learner_option(
        ["--class-weight"],
        type=_parse_class_weight,
        multiple=True,
        metavar="SPEC",
        help="balanced, or CLASS=WEIGHT, such as yes=5. Repeatable.",
    ),
]

TREE_FILE_PARAMETERS: list[Parameter] = [
    Argument(
        ["path"],
        type=expand_path,
        metavar="FILE",
        help="A saved model or a Newick file; - is standard input.",
    ),
    Option(
        ["--style"],
        metavar="STYLE",
        help="The text style: unicode (a model's default), ascii, indent, plain or topdown.",
    ),
    Option(["--max-depth"], type=IntRange(min=0), metavar="N", help="The maximum depth to draw."),
]
