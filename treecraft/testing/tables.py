"""The tables on which plugins are checked, and their display in a failure."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

import numpy as np

from treecraft.errors import TreecraftError
from treecraft.hooks.contributions import Criterion, Objective, Proposal, ProposalTask
from treecraft.hooks.sample_splits import (
    FloatArray,
    generate_near_equal_splits,
    generate_random_splits,
)
from treecraft.learn.growing import grow
from treecraft.table.kinds import Task
from treecraft.tree.terminal_text import format_table

SAMPLE_ROW_COUNT = 300
SCORE_TOLERANCE = 1e-6  # Large, because a square root turns a rounding error of 1e-16 into 1e-8.
SMALL_WEIGHT_SCALE, LARGE_WEIGHT_SCALE = 2.0**-10, 2.0**20  # Powers of two scale exactly.
_SAMPLE_TREE_MAX_DEPTH = 8
_MIN_COLUMN_WIDTH = 8


def generate_tables(
    task: Task, class_counts: Sequence[int], branch_weights: Sequence[int], random_split_count: int
) -> list[FloatArray]:
    """Return tables of every form that occurs in a split search.

    Those with small integers come first, so that a failure shows the simplest example.
    """
    tables: list[FloatArray] = []
    for class_count in class_counts:
        binary_splits = generate_random_splits(task, class_count, random_split_count)
        subset = binary_splits[: random_split_count // 10]
        multiway_splits = np.concatenate([subset, binary_splits[-len(subset) :]], axis=1)
        uninformative_splits = subset.sum(axis=1, keepdims=True) * [[1], [2]]
        tables += [*binary_splits, *multiway_splits, *uninformative_splits]
        tables += [*subset * SMALL_WEIGHT_SCALE, *subset * LARGE_WEIGHT_SCALE]
        for branch_weight in branch_weights:
            tables.extend(generate_near_equal_splits(task, class_count, branch_weight))
    return sorted(tables, key=lambda table: (bool((table % 1).any()), np.abs(table).sum()))


def collect_compiled_scores(
    criterion: Criterion | Objective, target: FloatArray
) -> list[tuple[FloatArray, float]]:
    """Grow a tree on random features, and return the table and score of each proposed split."""
    scored_tables = []

    def record_split(split_proposal: Proposal) -> bool:
        scored_tables.append((split_proposal.table, split_proposal.score))
        return split_proposal.depth >= _SAMPLE_TREE_MAX_DEPTH

    rng, row_count = np.random.default_rng(0), len(target)
    data = {"number": rng.normal(size=row_count), "letter": rng.choice(list("abcd"), row_count)}
    grow(data, target, criterion=criterion, task=criterion.task, stop=record_split)
    return scored_tables


def format_score_mismatch(compiled_score: float, python_score: float) -> str:
    """Return the problem of a plugin whose compiled form scores a split differently."""
    return (
        f"scored a split {compiled_score:.6g} compiled, but {python_score:.6g} in plain Python. "
        "Compiled integer arithmetic differs from Python's: use floats."
    )


@contextmanager
def report_failure(format_context: Callable[[], str] = str) -> Iterator[None]:
    """Convert a TreecraftError to an AssertionError whose message ends with the context."""
    __tracebackhide__ = True
    try:
        yield
    except TreecraftError as error:
        raise AssertionError(f"{error}\n{format_context()}".rstrip()) from error.__cause__


def report_with_table(task: ProposalTask, table: FloatArray) -> AbstractContextManager[None]:
    """Convert a TreecraftError to an AssertionError whose message ends with `table`."""
    return report_failure(lambda: _format_split_table(task, table))


def _format_split_table(task: ProposalTask, table: FloatArray) -> str:
    if task == "regression":
        headings = ["weight", "sum", "squares"]
    elif task == "objective":
        headings = ["weight", *(f"sums[{index}]" for index in range(table.shape[1] - 1))]
    else:
        headings = [f"class {class_index}" for class_index in range(table.shape[1])]
    rows = [["", *(heading.rjust(_MIN_COLUMN_WIDTH) for heading in headings)]]
    for branch_index, statistics in enumerate(table):
        rows.append([f"branch {branch_index}", *(f"{value:.8g}" for value in statistics)])
    return "\n".join(f"  {line}" for line in format_table(rows, right_align_values=True))
