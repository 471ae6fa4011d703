"""Converting the flags that name classes or columns to the arguments of `grow` and `fit`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from treecraft.cli.option_records import ClassWeightSpec, LearnerOptions
from treecraft.cli.streams import parse_column_names
from treecraft.errors import TreecraftError
from treecraft.learn.constraints import cast_class_label
from treecraft.model.formatting import format_value
from treecraft.table.columns import Column, DataSource

_FLAGS_BY_PARAMETER = {
    "class_weight": "--class-weight",
    "costs": "--cost",
    "monotonic": "--monotonic",
}
# The start of a message such as "costs names ..." or "costs[('a', 'b')] is ...".
_PARAMETER_PATTERN = re.compile(
    rf"^({'|'.join(_FLAGS_BY_PARAMETER)})(?:\[(.*)\])?(?= (?:is|names|needs) )"
)


def resolve_target(option_values: Sequence[str], source: DataSource) -> Any:
    """Return the `target` argument for the values of --target, or None if there are none."""
    names = map(source.resolve_column_name, parse_column_names(option_values, source))
    distinct_names = list(dict.fromkeys(names))
    if len(distinct_names) < 2:
        return next(iter(distinct_names), None)
    if len(distinct_names) == source.row_count:  # Such a list would be read as the target's values.
        return {name: source.column(name).tolist() for name in distinct_names}
    return distinct_names


def resolve_named_arguments(
    options: LearnerOptions, source: DataSource, target: Column
) -> dict[str, Any]:
    """Return those of `class_weight`, `costs` and `monotonic` that `options` specifies."""
    classes = _ClassResolver(target)
    arguments = {
        "class_weight": _resolve_class_weight(options.class_weight, classes),
        "costs": _build_mapping(
            "--cost", ((classes.resolve_pair(pair), cost) for pair, cost in options.cost)
        ),
        "monotonic": _build_mapping(
            "--monotonic",
            ((source.resolve_column_name(name), sign) for name, sign in options.monotonic),
        ),
    }
    return {name: value for name, value in arguments.items() if value}


@contextmanager
def translate_parameter_errors() -> Iterator[None]:
    """Replace the Python parameters that a TreecraftError names with their flags."""
    try:
        yield
    except TreecraftError as error:
        message = _PARAMETER_PATTERN.sub(_format_flag, str(error))
        raise TreecraftError(re.sub("`(criterion|target)`", r"--\1", message)) from error


def _format_flag(match: re.Match[str]) -> str:
    parameter_name, key = match.groups()
    return _FLAGS_BY_PARAMETER[parameter_name] + (f" for {key}" if key else "")


class _ClassResolver:
    """Finds a target's classes by their text. The learner reports a name that matches none."""

    def __init__(self, target: Column) -> None:
        self._target = target
        self._labels = set(target.categories)
        self._labels_by_name = {format_value(label): label for label in target.categories}

    def resolve_label(self, name: str) -> Any:
        """Return the class `name`, or `name` itself if there is no such class."""
        if name in self._labels_by_name:
            return self._labels_by_name[name]
        label = cast_class_label(name.strip(), self._target)
        return label if label in self._labels else name

    def resolve_pair(self, text: str) -> tuple[Any, Any]:
        """Return the classes in TRUE:PREDICTED, whose own names can contain colons."""
        pairs = [
            (self.resolve_label(text[:index]), self.resolve_label(text[index + 1 :]))
            for index, character in enumerate(text)
            if character == ":"
        ]
        valid_pairs = list(filter(self._labels.issuperset, pairs))
        if len(valid_pairs) > 1:
            raise TreecraftError(
                f"--cost {text!r} can mean {valid_pairs[0]!r} or {valid_pairs[1]!r}. "
                "Put spaces around the colon that separates the two classes."
            )
        return max(pairs, key=lambda pair: sum(label in self._labels for label in pair))


def _resolve_class_weight(
    specs: Sequence[ClassWeightSpec], classes: _ClassResolver
) -> str | dict[Any, float]:
    if "balanced" in specs:
        if len(specs) > 1:
            raise TreecraftError("--class-weight takes either balanced or CLASS=WEIGHT, not both.")
        return "balanced"
    named_weights = [spec for spec in specs if spec != "balanced"]
    return {classes.resolve_label(name): weight for name, weight in named_weights}


def _build_mapping(flag: str, items: Iterable[tuple[Any, float]]) -> dict[Any, float]:
    """Return `items` as a dict, or raise TreecraftError if a key has two different values."""
    mapping: dict[Any, float] = {}
    for key, value in items:
        if key in mapping and mapping[key] != value:
            raise TreecraftError(
                f"{flag} sets {key!r} to both {mapping[key]:g} and {value:g}. Remove one."
            )
        mapping[key] = value
    return mapping
