"""A tree as an if/else-if chain, from which the SQL and Python exports are both generated.

A node's largest branch needs no test and no nested block, because it is the only one left after
the others have been tested. So the chain for n leaves nests at most log2(n) times at any depth.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

from treecraft.model.conditions import Condition, MissingCondition
from treecraft.model.node_table import NodeTable
from treecraft.model.splits import Gap, Grouping, Multiway, Threshold


class ConditionSyntax(Protocol):
    """The syntax of boolean expressions in one language."""

    AND: str
    OR: str

    def format_condition(self, condition: Condition, *, negate: bool = False) -> str:
        """Return an expression that tests `condition` or, if `negate` is true, its negation.

        For a missing value, a `CategoryCondition` is not true and its negation is true. An
        `IntervalCondition` may assume that the value is not missing.
        """


class IfBranch(NamedTuple):
    """One `if` of the chain or, when `test` is None, the `else` that ends its block.

    If `opens_block` is true, its body is the following branches with a greater `nesting_depth`.
    Otherwise its result is that of `node` or, if `node` is None, an average over several nodes.
    """

    nesting_depth: int
    test: str | None
    node: int | None = None
    opens_block: bool = False


class _PendingBranch(NamedTuple):
    """A branch whose subtree has not been expanded. `test` and `node` are as in `IfBranch`."""

    test: str | None
    node: int | None
    non_missing_columns: frozenset[str]  # The earlier tests prove that these have a value.
    stops_at_node: bool = False  # The row takes no branch of `node`, even if it has children.


def build_if_chain(table: NodeTable, syntax: ConditionSyntax) -> Iterator[IfBranch]:
    """Yield the branches of the chain for `table`, in source order."""
    stack = [(0, _PendingBranch(None, 0, frozenset()))]
    while stack:
        nesting_depth, (test, node, non_missing_columns, stops_at_node) = stack.pop()
        if node is None or stops_at_node or not table.child_counts[node]:
            yield IfBranch(nesting_depth, test, node)
            continue
        if table.child_counts[node] == 1 and _is_directed(table, node):  # Nothing needs a test.
            stack.append((nesting_depth, _PendingBranch(test, node + 1, non_missing_columns)))
            continue
        if test is not None:
            yield IfBranch(nesting_depth, test, opens_block=True)
            nesting_depth += 1
        expand_split = _expand_directed_split if _is_directed(table, node) else _expand_split
        branches = list(expand_split(table, syntax, node, non_missing_columns))
        stack += [(nesting_depth, branch) for branch in reversed(branches)]


def needs_averaging(branches: Iterable[IfBranch]) -> bool:
    """Return whether the result of any of `branches` is an average over several nodes."""
    return any(branch.node is None and not branch.opens_block for branch in branches)


def get_missing_fractions(table: NodeTable, node: int) -> list[float]:
    """Return the fraction of a row that takes each branch of `node` if its value is missing."""
    if isinstance(table.splits[node], Gap):
        return [0.0, 1.0]
    return [table.branch_fractions[child] for child in table.children[node]]


def get_branch_condition(table: NodeTable, node: int) -> Condition:
    """Return the condition on the branch that leads to `node`, which must not be the root."""
    condition = table.conditions[node]
    assert condition is not None
    return condition


def _is_directed(table: NodeTable, node: int) -> bool:
    """Return whether the split of `node` sends missing and unseen values to only one branch."""
    if isinstance(split := table.splits[node], Multiway):
        return split.missing is not None
    return 0 in get_missing_fractions(table, node)


def _find_largest_child(table: NodeTable, node: int) -> int:
    """Return the child of `node` with the most leaves; the last one if there is a tie."""
    return max(reversed(table.children[node]), key=table.leaf_counts.__getitem__)


def _expand_split(
    table: NodeTable, syntax: ConditionSyntax, node: int, non_missing_columns: frozenset[str]
) -> Iterator[_PendingBranch]:
    """Yield the branches for a split at which a missing value requires an average."""
    split, largest_child = table.splits[node], _find_largest_child(table, node)
    largest_condition = get_branch_condition(table, largest_child)
    column = largest_condition.column
    # At a grouping, the test for an unseen category also finds a missing value.
    if column not in non_missing_columns and not isinstance(split, Grouping):
        missing_test = syntax.format_condition(MissingCondition(column, True))
        yield _PendingBranch(missing_test, None, non_missing_columns)
    non_missing_columns |= {column}
    for child in table.children[node]:
        if child != largest_child:
            test = syntax.format_condition(get_branch_condition(table, child))
            yield _PendingBranch(test, child, non_missing_columns)

    # An unseen category stops at a multiway split, and requires an average at a grouping.
    unseen_node = node if isinstance(split, Multiway) else None
    if isinstance(split, Threshold):
        yield _PendingBranch(None, largest_child, non_missing_columns)
    elif table.child_counts[largest_child]:
        unseen_test = syntax.format_condition(largest_condition, negate=True)
        yield _PendingBranch(unseen_test, unseen_node, non_missing_columns, stops_at_node=True)
        yield _PendingBranch(None, largest_child, non_missing_columns)
    else:
        test = syntax.format_condition(largest_condition)
        yield _PendingBranch(test, largest_child, non_missing_columns)
        yield _PendingBranch(None, unseen_node, non_missing_columns, stops_at_node=True)


def _expand_directed_split(
    table: NodeTable, syntax: ConditionSyntax, node: int, non_missing_columns: frozenset[str]
) -> Iterator[_PendingBranch]:
    """Yield the branches for a split whose default child takes missing and unseen values."""
    children = table.children[node]
    default_child = children[get_missing_fractions(table, node).index(1)]
    is_threshold = isinstance(table.splits[node], Threshold)
    # A tie selects the shorter test: `x is missing or x <= 5`, but `c = 'a'`.
    last_child = max(
        children,
        key=lambda child: (table.leaf_counts[child], (child == default_child) != is_threshold),
    )
    column = get_branch_condition(table, default_child).column
    needs_guard = is_threshold and column not in non_missing_columns
    missing_condition = MissingCondition(column, True)
    tested_columns = non_missing_columns | {column}

    for child in children:
        if child not in (default_child, last_child):
            tests = [syntax.format_condition(missing_condition, negate=True)] if needs_guard else []
            tests.append(syntax.format_condition(get_branch_condition(table, child)))
            yield _PendingBranch(syntax.AND.join(tests), child, tested_columns)
    if last_child == default_child:
        yield _PendingBranch(None, default_child, non_missing_columns)
    else:
        tests = [syntax.format_condition(missing_condition)] if needs_guard else []
        tests.append(syntax.format_condition(get_branch_condition(table, last_child), negate=True))
        yield _PendingBranch(syntax.OR.join(tests), default_child, non_missing_columns)
        yield _PendingBranch(None, last_child, tested_columns)
