"""Typed records of parsed options. Each field is named after its click parameter.

An option that is not on the command line is None, False if it is a plain switch, or () if it is
repeatable. The records are named tuples because importing attrs would slow down --help.
"""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar

from treecraft.errors import TreecraftError

ClassWeightSpec: TypeAlias = Literal["balanced"] | tuple[str, float]

_NEGATIVE_FLAGS = {"multiway": "--two-way", "average": "--no-average"}


class OutputOptions(NamedTuple):
    """Where and how a command writes its result. `evaluate` has no `output_path`."""

    as_json: bool
    quiet: bool
    output_path: str | None = None

    @property
    def shows_summary(self) -> bool:
        """Whether to print the dataset and model summaries to standard error."""
        return not (self.quiet or self.as_json)


class ReadArguments(NamedTuple):
    """The arguments of `read_table`."""

    path: str
    delimiter: str | None
    decimal: str | None
    dates: str | None
    missing: tuple[str, ...]
    encoding: str | None
    sheet: str | None
    header: int | None
    skip: tuple[int, ...]
    allow_totals: bool
    no_header: bool

    def build_keywords(self) -> dict[str, Any]:
        """Return the keyword arguments of `read_table`, in which --no-header is `header=False`."""
        keywords = self._asdict()
        if keywords.pop("no_header"):
            reject_options({"header": self.header}, "a file that is read with --no-header")
            keywords["header"] = False
        return keywords


class ColumnOptions(NamedTuple):
    """The roles of a table's columns. Only `evaluate MODEL` may omit `target`."""

    target: tuple[str, ...]
    task: Literal["classification", "regression"] | None
    weights: str | None
    categorical: tuple[str, ...]
    drop: tuple[str, ...]
    features: tuple[str, ...]
    groups: str | None = None  # `grow` has no such option.


class LearnerOptions(NamedTuple):
    """The pruners to apply, and the options of `fit`. `grow` lacks the last two."""

    prune: tuple[str, ...]
    criterion: str | None
    stop: tuple[str, ...]
    multiway: bool | None
    min_branch: float | None
    missing_strategy: Literal["learned", "fractional"] | None
    monotonic: tuple[tuple[str, int], ...]
    cost: tuple[tuple[str, float], ...]  # The string is TRUE:PREDICTED.
    threads: int | None
    max_leaves: int | None = None
    class_weight: tuple[ClassWeightSpec, ...] = ()


class ExportOptions(NamedTuple):
    """The keyword arguments of the export functions, each of which accepts a subset."""

    average: bool | None
    dialect: str | None
    direction: str | None
    max_depth: int | None
    output_name: str | None  # `output` in Python; --output is the file to write.
    probability: str | None
    style: str | None
    title: str | None


Record = TypeVar(
    "Record", OutputOptions, ReadArguments, ColumnOptions, LearnerOptions, ExportOptions
)


def build_record(record_type: type[Record], values: Mapping[str, Any]) -> Record:
    """Return a `record_type` with the items of `values` that name its fields."""
    return record_type(**{name: values[name] for name in record_type._fields if name in values})


def select_specified_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the items of `options` whose value is neither None nor ()."""
    return {name: value for name, value in options.items() if value not in (None, ())}


def reject_options(options: Mapping[str, Any], subject: str) -> None:
    """Raise TreecraftError if any of `options`, which do not apply to `subject`, is specified."""
    if specified_options := select_specified_options(options):
        name, value = next(iter(specified_options.items()))
        flag = _NEGATIVE_FLAGS[name] if value is False else "--" + name.replace("_", "-")
        raise TreecraftError(f"{flag} does not apply to {subject}. Remove the option.")
