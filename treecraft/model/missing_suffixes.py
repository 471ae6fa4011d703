"""The suffix, such as "or missing", on the condition of the branch that missing values take."""

from collections.abc import Iterable, Iterator

from treecraft.model.conditions import CategoryCondition, Condition, MissingCondition
from treecraft.model.node_table import NodeTable
from treecraft.model.splits import Gap

LEARNED_SUFFIX = "or missing"
DEFAULT_SUFFIX = "or ?"  # For a split with `missing_by_default`.
UNSEEN_SUFFIX = "or unseen"  # In a rule that accepts unseen categories, but no missing value.
EMPTY_GROUP_TEXT = f"is missing {UNSEEN_SUFFIX}"


def format_condition(condition: Condition, suffix: str) -> str:
    """Return `condition` followed by `suffix`, which may be empty.

    >>> format_condition(CategoryCondition("metal", ("tin",)), DEFAULT_SUFFIX)
    'metal = tin or ?'
    >>> format_condition(CategoryCondition("metal", ()), LEARNED_SUFFIX)
    'metal is missing or unseen'
    """
    if not suffix:
        return str(condition)
    if type(condition) is CategoryCondition and not condition.values and suffix != UNSEEN_SUFFIX:
        return f"{condition.column} {EMPTY_GROUP_TEXT}"
    return f"{condition} {suffix}"


def get_missing_suffix(table: NodeTable, node: int) -> str:
    """Return the suffix for the branch to `node`, or "" unless a missing value takes it in full."""
    split = table.splits[table.parents[node]]
    if split is None or isinstance(split, Gap) or table.branch_fractions[node] != 1:
        return ""
    return DEFAULT_SUFFIX if split.missing_by_default else LEARNED_SUFFIX


def generate_missing_suffixes(table: NodeTable, nodes: Iterable[int]) -> Iterator[str]:
    """Yield the suffix of each node, or "" if an ancestor sends the missing value elsewhere.

    `nodes` must be in pre-order, and include the ancestors of each node.
    """
    conditions, fractions, ends = table.conditions, table.branch_fractions, table.subtree_ends
    # For each column, the end of the last subtree that its missing values cannot reach.
    unreachable_ends: dict[str, int] = {}
    for node in nodes:
        condition = conditions[node]
        if condition is None or node < unreachable_ends.get(condition.column, 0):
            yield ""
        elif condition.missing if type(condition) is MissingCondition else fractions[node]:
            yield get_missing_suffix(table, node)
        else:
            unreachable_ends[condition.column] = ends[node]
            yield ""
