"""Merging the conditions on the path from the root to a node, and formatting the result."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from treecraft.model.conditions import (
    CategoryCondition,
    Condition,
    IntervalCondition,
    MissingCondition,
)
from treecraft.model.missing_suffixes import UNSEEN_SUFFIX, format_condition, get_missing_suffix
from treecraft.model.node_table import NodeTable
from treecraft.table.kinds import Scalar


class MergedCondition(NamedTuple):
    """The intersection of the branches on a path that have the same column and condition type.

    `suffix` is empty unless a missing value takes all of them in full. If an unseen category does,
    `rejected` has the categories that do not. Otherwise `accepted` has those that do.
    """

    condition: Condition
    suffix: str
    accepted: frozenset[Scalar] = frozenset()
    rejected: frozenset[Scalar] | None = None

    def accepts_category(self, category: Scalar) -> bool:
        """Return whether `category` takes all of the branches."""
        return category in self.accepted if self.rejected is None else category not in self.rejected


# The conditions from the root to a node, keyed by column and condition type. "Is missing" and "is
# not missing" cannot be merged, so the `missing` field of a `MissingCondition` replaces its type.
PathConditions: TypeAlias = dict[tuple[str, type | bool], MergedCondition]


def merge_condition(path_conditions: PathConditions, table: NodeTable, node: int) -> PathConditions:
    """Return the path conditions of `node`, given its parent's `path_conditions`."""
    condition = table.conditions[node]
    if condition is None:
        return path_conditions
    if isinstance(condition, MissingCondition):
        merged = MergedCondition(condition, "")
        return path_conditions | {(condition.column, condition.missing): merged}
    key = condition.column, type(condition)
    previous = path_conditions.get(key)
    suffix = get_missing_suffix(table, node) if not previous or previous.suffix else ""
    if isinstance(condition, CategoryCondition):
        previous = previous or _build_unrestricted_condition(condition.column)
        merged = _merge_categories(
            previous, condition, suffix, _find_listed_categories(table, node)
        )
    elif previous:
        merged = MergedCondition(_intersect_intervals(previous.condition, condition), suffix)
    else:
        merged = MergedCondition(condition, suffix)
    return path_conditions | {key: merged}


def generate_path_conditions(table: NodeTable, nodes: Iterable[int]) -> Iterator[PathConditions]:
    """Yield the path conditions of `nodes`, which are in pre-order and include their ancestors."""
    depths = table.depths
    stack: list[PathConditions] = [{}]  # Item `depth` belongs to the parent of the current node.
    for node in nodes:
        depth = depths[node]
        stack[depth + 1 :] = [merge_condition(stack[depth], table, node)]
        yield stack[-1]


def simplify_conditions(
    path_conditions: PathConditions,
) -> tuple[tuple[Condition, ...], dict[str, str]]:
    """Return the conditions that no other implies, and the suffix of each column that has one."""
    conditions: list[Condition] = []
    suffixes = {}
    for (column, _), (condition, suffix, _, rejected) in path_conditions.items():
        if isinstance(condition, MissingCondition):
            if not condition.missing and _has_value_condition(path_conditions, column):
                continue
        elif not suffix:
            pass
        elif (column, False) in path_conditions:
            if rejected is not None and (column, True) not in path_conditions:
                suffixes[column] = UNSEEN_SUFFIX
        elif (column, True) in path_conditions:
            continue
        elif _is_empty_interval(condition):
            condition = MissingCondition(column, True)
        else:
            suffixes[column] = suffix
        conditions.append(condition)
    return tuple(conditions), suffixes


def format_premise(conditions: Sequence[Condition], suffixes: Mapping[str, str]) -> str:
    """Return the conjunction of `conditions`, each with the suffix of its column."""
    # "x > 5 and x is missing" would read as a contradiction, but a fraction of a row with a
    # missing x does take the branch x > 5. For each such column, these are the other conditions.
    value_conditions: dict[str, list[str]] = {
        condition.column: [] for condition in conditions if _is_missing_condition(condition)
    }
    for condition in conditions if value_conditions else ():
        if condition.column in value_conditions and not _is_missing_condition(condition):
            value_conditions[condition.column].append(str(condition))
    texts = []
    for condition in conditions:
        if condition.column not in value_conditions:
            suffix = suffixes.get(condition.column)
            texts.append(f"({format_condition(condition, suffix)})" if suffix else str(condition))
        elif _is_missing_condition(condition):
            conjunction = " and ".join(value_conditions[condition.column])
            texts.append(
                f"{condition} (the share that takes {conjunction})"
                if conjunction
                else str(condition)
            )
    return " and ".join(texts)


def _build_unrestricted_condition(column: str) -> MergedCondition:
    return MergedCondition(CategoryCondition(column, ()), "", rejected=frozenset())


def _find_listed_categories(table: NodeTable, node: int) -> Mapping[Scalar, int] | None:
    """Return the categories that the parent's split lists, if all others go to `node`."""
    parent = table.parents[node]
    missing_branch = getattr(table.splits[parent], "missing", None)
    is_missing_branch = (
        missing_branch is not None and table.children[parent][missing_branch] == node
    )
    return table.category_branches[parent] if is_missing_branch else None


def _merge_categories(
    previous: MergedCondition,
    condition: CategoryCondition,
    suffix: str,
    listed_categories: Mapping[Scalar, int] | None,
) -> MergedCondition:
    """Intersect `previous` with a branch, which takes any category not in `listed_categories`."""
    previous_condition: Any = previous.condition
    values, rejected = list(filter(previous.accepts_category, condition.values)), None
    if listed_categories is not None:
        values += [value for value in previous_condition.values if value not in listed_categories]
        if previous.rejected is not None:
            rejected = previous.rejected.union(listed_categories.keys() - condition.values)
    merged_condition = CategoryCondition(condition.column, tuple(values))
    return MergedCondition(merged_condition, suffix, frozenset(values), rejected)


def _intersect_intervals(first: Any, second: IntervalCondition) -> IntervalCondition:
    lower_bounds = _drop_unbounded(first.lower_bound, second.lower_bound)
    upper_bounds = _drop_unbounded(first.upper_bound, second.upper_bound)
    return IntervalCondition(
        second.column, max(lower_bounds, default=None), min(upper_bounds, default=None)
    )


def _drop_unbounded(*bounds: Any) -> list[Any]:
    return [bound for bound in bounds if bound is not None]


def _is_empty_interval(condition: Condition) -> bool:
    if not isinstance(condition, IntervalCondition):
        return False
    lower_bound, upper_bound = condition.lower_bound, condition.upper_bound
    return lower_bound is not None and upper_bound is not None and lower_bound >= upper_bound


def _is_missing_condition(condition: Condition) -> bool:
    return isinstance(condition, MissingCondition) and condition.missing


def _has_value_condition(path_conditions: PathConditions, column: str) -> bool:
    has_interval = (column, IntervalCondition) in path_conditions
    return has_interval or (column, CategoryCondition) in path_conditions
