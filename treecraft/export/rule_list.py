"""A model as a list of rules, one per leaf, and the assignment of rows to those rules."""

from typing import Any

import numpy as np
from attrs import field, frozen
from numpy.typing import NDArray

from treecraft.export.path_conditions import (
    PathConditions,
    format_premise,
    generate_path_conditions,
    simplify_conditions,
)
from treecraft.model.conditions import Condition
from treecraft.model.formatting import format_percentage, format_value, format_weight
from treecraft.model.missing_suffixes import DEFAULT_SUFFIX, LEARNED_SUFFIX, UNSEEN_SUFFIX
from treecraft.model.node_table import NodeTable
from treecraft.model.prediction_text import (
    DEFAULT_STYLE,
    EstimateStyle,
    create_style_getter,
    format_confidence,
    format_regression_prediction,
    format_vector_prediction,
    get_confidence,
)
from treecraft.model.record import Model, require_model
from treecraft.model.values import Moments, NodeSummary, VectorSummary
from treecraft.runtime.gc_pause import pause_gc
from treecraft.runtime.pickling import unpickle_with_defaults
from treecraft.tree import escape_unprintable

_NO_SEGMENT = -1
_NO_COLUMNS: frozenset[str] = frozenset()


@unpickle_with_defaults
@frozen
class Rule:
    """If all `conditions` are true, the model predicts `prediction` for `target`.

    `confidence` is the model's probability for that class, or None for regression, in which
    `prediction` is a tuple if there are several outputs. `summary` describes the node's rows.

    The conditions on the columns in `or_missing` also accept a missing value or unseen category;
    `missing_by_default` has those of them that print as "or ?". The conditions on the columns in
    `or_unseen` also accept an unseen category, but no missing value.
    """

    conditions: tuple[Condition, ...]
    target: str
    prediction: Any
    confidence: float | None
    summary: NodeSummary
    or_missing: frozenset[str] = _NO_COLUMNS
    missing_by_default: frozenset[str] = _NO_COLUMNS
    or_unseen: frozenset[str] = _NO_COLUMNS
    style: EstimateStyle = field(default=DEFAULT_STYLE, eq=False, repr=False)

    @property
    def support(self) -> float:
        """The total weight of the node's training rows."""
        return self.summary.weight

    @property
    def conclusion(self) -> str:
        """The prediction as text, with its support and its confidence or standard deviation."""
        support = f"support {format_weight(self.support)}"
        if isinstance(self.summary, VectorSummary):
            style = self.style._replace(output_names=self.style.output_names or (self.target,))
            return format_vector_prediction(self.prediction, self.summary, support, style, " = ")
        if isinstance(self.summary, Moments):
            prediction = format_regression_prediction(
                self.prediction, self.summary, support, self.style
            )
        else:
            confidence = format_confidence(self.confidence or 0.0, self.style)
            if self.style.raw_confidence is not None:
                confidence += f", raw {format_percentage(self.style.raw_confidence)}"
            prediction = f"{format_value(self.prediction)} ({support}, confidence {confidence})"
        return f"{self.target} = {prediction}"

    def __str__(self) -> str:
        suffixes = {
            **dict.fromkeys(self.or_missing, LEARNED_SUFFIX),
            **dict.fromkeys(self.missing_by_default, DEFAULT_SUFFIX),
            **dict.fromkeys(self.or_unseen, UNSEEN_SUFFIX),
        }
        premise = format_premise(self.conditions, suffixes)
        return f"if {premise} then {self.conclusion}" if premise else f"always {self.conclusion}"


class Rules(tuple[Rule, ...]):
    """A tuple of rules whose repr has one line per rule, prefixed by its index."""

    __slots__ = ()

    def __repr__(self) -> str:
        index_width = len(str(len(self) - 1))
        lines = (f"{index:>{index_width}}: {rule}" for index, rule in enumerate(self))
        return "\n".join(map(escape_unprintable, lines))


def rules(model: Model) -> Rules:
    """Return one rule per leaf, from left to right, with the conditions on each column merged.

    >>> from treecraft import grow
    >>> rules(grow({"age": [20, 40, 40, 60], "buys": ["no", "yes", "yes", "no"]}, "buys"))
    0: if age <= 30 then buys = no (support 1, confidence 100%)
    1: if 30 < age <= 50 then buys = yes (support 2, confidence 100%)
    2: if age > 50 then buys = no (support 1, confidence 100%)
    """
    table = require_model(model).node_table
    get_style = create_style_getter(table)
    with pause_gc():
        return Rules(
            build_rule(table, node, conditions, get_style(node))
            for node, conditions in enumerate(
                generate_path_conditions(table, range(table.node_count))
            )
            if not table.child_counts[node]
        )


def segments(model: Model, data: Any) -> NDArray[np.intp]:
    """Return, for each row of `data`, the index in `rules(model)` of the leaf that it reaches.

    In a tree that divides missing values among branches, as `grow` does by default, the index is
    -1 if a missing or unseen value prevents the row from reaching exactly one leaf.

    >>> from treecraft import grow
    >>> segments(grow({"age": [20, 40], "buys": ["no", "yes"]}, "buys"), {"age": [50, 9, None]})
    array([ 1,  0, -1])
    """
    # Imported here so that `rules` and `explain` do not load numba.
    from treecraft.prediction.batch import find_stop_nodes

    table = require_model(model).node_table
    is_leaf = np.array(table.child_counts) == 0
    rule_indices: NDArray[np.intp] = np.where(is_leaf, is_leaf.cumsum() - 1, _NO_SEGMENT)
    return rule_indices.take(find_stop_nodes(table, data))


def build_rule(
    table: NodeTable, node: int, path_conditions: PathConditions, style: EstimateStyle
) -> Rule:
    """Return the rule for `node`, given the conditions on the path from the root to it."""
    conditions, suffixes = simplify_conditions(path_conditions)
    return Rule(
        conditions=conditions,
        target=table.target.name,
        prediction=table.predictions[node],
        confidence=get_confidence(table, node) if table.classes else None,
        summary=table.summaries[node],
        or_missing=_select_columns(suffixes, LEARNED_SUFFIX, DEFAULT_SUFFIX),
        missing_by_default=_select_columns(suffixes, DEFAULT_SUFFIX),
        or_unseen=_select_columns(suffixes, UNSEEN_SUFFIX),
        style=style,
    )


def _select_columns(suffixes: dict[str, str], *selected_suffixes: str) -> frozenset[str]:
    if not suffixes:
        return _NO_COLUMNS
    return frozenset([column for column, suffix in suffixes.items() if suffix in selected_suffixes])
