"""The decision paths that produce a model's prediction for one row."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from attrs import field, frozen

from treecraft.export.path_conditions import generate_path_conditions
from treecraft.export.rule_list import Rule, build_rule
from treecraft.model.conditions import CategoryCondition, Condition, MissingCondition
from treecraft.model.formatting import format_percentage, format_value
from treecraft.model.missing_suffixes import DEFAULT_SUFFIX, format_condition, get_missing_suffix
from treecraft.model.node_table import NodeTable
from treecraft.model.prediction_text import create_style_getter, format_output_values, join_outputs
from treecraft.model.record import Model, require_model
from treecraft.prediction.single_row import average_estimates, read_value, trace_row
from treecraft.runtime.gc_pause import pause_gc
from treecraft.table.kinds import Scalar
from treecraft.tree import escape_unprintable

# With no limit, the text would be quadratic in the depth for a row that takes every branch.
_MAX_PRINTED_PATHS = 50


@frozen
class PathStep:
    """One split on a decision path, and the row's `value` in `column`; None if it is missing.

    `condition` is that of the branch taken, or None if the value has no branch. If the row takes
    several branches, `share` is the fraction of it that takes this one. If `value` is missing or
    unseen and takes only this branch, `suffix` is the branch's "or missing" or "or ?".
    """

    column: str
    value: Scalar | None
    condition: Condition | None
    share: float = 1.0
    suffix: str = ""

    def __str__(self) -> str:
        value_text = "missing" if self.value is None else format_value(self.value)
        if self.condition is None:
            return f"{self.column} is {value_text}, which has no branch here"
        if not _is_branch_selected_by_value(self.value, self.condition):
            unseen_note = "" if self.value is None else ", which has no branch here"
            outcome = self._format_outcome(self.condition)
            return f"{self.column} is {value_text}{unseen_note}, so {outcome}"
        if self.value is None or self.condition == CategoryCondition(self.column, (self.value,)):
            return str(self.condition)
        return f"{self.condition} (it is {value_text})"

    def _format_outcome(self, condition: Condition) -> str:
        """Return where a missing value or unseen category goes."""
        if not self.suffix:
            return f"{format_percentage(self.share)} goes to {condition}"
        if self.value is not None:
            return f"it takes the default branch: {condition}"
        branch = "the default branch:" if self.suffix == DEFAULT_SUFFIX else "the branch"
        return f"it takes {branch} {format_condition(condition, self.suffix)}"


class _Branch(NamedTuple):
    """The step from the node `parent` to its child with index `branch_index`."""

    parent: int
    branch_index: int
    step: PathStep


class _PathReference(NamedTuple):
    """The path to `end_node`, in `branches`: the branch to each node that one row visits.

    The paths of a row share `branches`, as their total length can be quadratic in the depth.
    `final_steps` has the step that stops an unseen category at `end_node`, if there is one.
    """

    branches: Mapping[int, _Branch]
    end_node: int
    final_steps: tuple[PathStep, ...]

    def list_branches(self) -> list[_Branch]:
        path, node = [], self.end_node
        while node:
            path.append(self.branches[node])
            node = path[-1].parent
        return path[::-1]

    def list_steps(self) -> tuple[PathStep, ...]:
        return (*[branch.step for branch in self.list_branches()], *self.final_steps)


@frozen
class DecisionPath:
    """A path from the root to a node at which a row ends.

    `weight` is the fraction of the row that takes it. `rule` and `estimate` belong to the last
    node.
    """

    weight: float
    rule: Rule
    estimate: tuple[float, ...]
    _reference: _PathReference = field(eq=_PathReference.list_steps, repr=False)

    @property
    def path(self) -> tuple[int, ...]:
        """The index of each branch."""
        return tuple([branch.branch_index for branch in self._reference.list_branches()])

    @property
    def steps(self) -> tuple[PathStep, ...]:
        """The step at each split."""
        return self._reference.list_steps()


@frozen(repr=False)
class Explanation:
    """A prediction, each class's probability, and the decision paths by descending weight."""

    target: str
    prediction: Any
    probabilities: Mapping[Any, float]
    routes: tuple[DecisionPath, ...]

    def __repr__(self) -> str:
        return "\n".join(map(escape_unprintable, self._generate_lines()))

    def _generate_lines(self) -> Iterator[str]:
        if len(self.routes) == 1:
            yield self.routes[0].rule.conclusion
            yield from (f"  {step}" for step in self.routes[0].steps)
            return
        yield f"{self._format_prediction()}, the average of {len(self.routes):,} paths"
        for decision_path in self.routes[:_MAX_PRINTED_PATHS]:
            percentage = format_percentage(decision_path.weight)
            yield f"  {percentage} of it: {decision_path.rule.conclusion}"
            yield from (f"    {step}" for step in decision_path.steps)
        if omitted_paths := self.routes[_MAX_PRINTED_PATHS:]:
            percentage = format_percentage(sum(path.weight for path in omitted_paths))
            yield f"  {percentage} of it: {len(omitted_paths):,} more, listed in `routes`"

    def _format_prediction(self) -> str:
        if not self.probabilities:
            style = self.routes[0].rule.style
            value_texts = format_output_values(self.prediction, style)
            return join_outputs(style.output_names or (self.target,), value_texts, " = ")
        # The division cancels the rounding error in the sum of the paths' weights.
        probability = self.probabilities[self.prediction] / sum(self.probabilities.values())
        return f"{self.target} = {format_value(self.prediction)} ({format_percentage(probability)})"


def explain(model: Model, row: Mapping[str, Any]) -> Explanation:
    """Return the decision path of `row`, or its weighted paths if it is divided among branches.

    >>> from treecraft import grow
    >>> explain(grow({"wind": [3, 9], "sail": ["yes", "no"]}, "sail"), {"wind": 4})
    sail = yes (support 1, confidence 100%)
      wind <= 6 (it is 4)
    """
    table = require_model(model).node_table
    assignments = sorted(trace_row(table, row), key=lambda assignment: -assignment[1])
    estimate = average_estimates(table, assignments)
    with pause_gc():
        routes = _build_decision_paths(table, row, dict(assignments))
    return Explanation(
        target=table.target.name,
        prediction=table.predict_from_estimate(estimate),
        probabilities=dict(zip(table.classes, estimate, strict=False)),
        routes=routes,
    )


def _build_decision_paths(
    table: NodeTable, row: Mapping[str, Any], row_fractions: dict[int, float]
) -> tuple[DecisionPath, ...]:
    """Return the path to each node in `row_fractions`, in its order."""
    branches = _build_branches(table, row, row_fractions)
    nodes = [0, *sorted(branches)]
    paths, get_style = {}, create_style_getter(table)
    for node, path_conditions in zip(nodes, generate_path_conditions(table, nodes), strict=True):
        if node in row_fractions:
            rule = build_rule(table, node, path_conditions, get_style(node))
            reference = _PathReference(branches, node, _build_final_steps(table, row, node))
            paths[node] = DecisionPath(row_fractions[node], rule, table.estimates[node], reference)
    return tuple(map(paths.__getitem__, row_fractions))


def _build_branches(
    table: NodeTable, row: Mapping[str, Any], end_nodes: Iterable[int]
) -> dict[int, _Branch]:
    """Return the branch to each of `end_nodes` and their ancestors, except the root."""
    branches: dict[int, _Branch] = {}
    for node in end_nodes:
        while node and node not in branches:
            parent, step = table.parents[node], _build_step(table, row, node)
            branches[node] = _Branch(parent, _find_branch_index(table, node), step)
            node = parent
    return branches


def _build_final_steps(table: NodeTable, row: Mapping[str, Any], node: int) -> tuple[PathStep, ...]:
    """Return no step for a leaf, and otherwise the one that stops an unseen category at `node`."""
    split = table.splits[node]
    return (PathStep(split.column, read_value(table, split.column, row), None),) if split else ()


def _find_branch_index(table: NodeTable, node: int) -> int:
    """Return the index of `node` among its parent's children."""
    # A linear search would be quadratic for a row that takes every branch of a multiway split.
    return bisect_left(table.children[table.parents[node]], node)


def _build_step(table: NodeTable, row: Mapping[str, Any], node: int) -> PathStep:
    """Return the step in which `row` goes from the parent of `node` to `node`."""
    condition = table.conditions[node]
    assert condition is not None
    value = read_value(table, condition.column, row)
    if _is_branch_selected_by_value(value, condition):
        return PathStep(condition.column, value, condition)
    is_divided = getattr(table.splits[table.parents[node]], "missing", None) is None
    suffix = "" if is_divided else get_missing_suffix(table, node)
    return PathStep(condition.column, value, condition, table.branch_fractions[node], suffix)


def _is_branch_selected_by_value(value: Scalar | None, condition: Condition) -> bool:
    """Return whether a row that took the branch of `condition` has a `value` that satisfies it.

    Otherwise the row took the branch because `value` is missing or unseen.
    """
    if isinstance(condition, CategoryCondition):
        return value in condition.values
    return value is not None or isinstance(condition, MissingCondition)
