"""The best split of an unordered column: a branch for each category, or two groups of them.

Both searches read a histogram, with a row of `workspace.stored_statistics` for each category in the
node, and write each category's branch to the CATEGORY_BRANCH column of `workspace.stored_indices`.
"""

import numpy as np

from treecraft.kernels.arrays import BRANCH_START_BIT, NO_BRANCH, Array, LevelRows, SplitParameters
from treecraft.kernels.category_partition import (
    MAX_EXHAUSTIVE_CATEGORIES,
    count_categories_with_min_weight,
    find_best_category_partition,
)
from treecraft.kernels.compilation import compile_helper, compile_inline
from treecraft.kernels.entries import find_run_end
from treecraft.kernels.split_evaluation import call_criterion, exceeds_with_tolerance
from treecraft.kernels.statistics import (
    accumulate_statistics,
    add_statistics,
    clear_statistics,
    copy_statistics,
    find_largest_branch,
)
from treecraft.kernels.workspace import CATEGORY_BRANCH, CATEGORY_START, SplitWorkspace


@compile_inline
def find_best_category_split(
    category_count: int,
    learns_missing_branch: bool,
    absolute_tolerance: float,
    level: LevelRows,
    parameters: SplitParameters,
    workspace: SplitWorkspace,
) -> tuple[float, int]:
    """Store each category's branch; return the proxy improvement and the missing branch.

    The improvement is -inf if no split is allowed, or if the best two groups only separate the
    missing values, which is a missing indicator's split.
    """
    categories, missing_branch = workspace.stored_indices, NO_BRANCH
    if parameters.multiway:
        if count_categories_with_min_weight(category_count, level, parameters, workspace) < 2:
            return -np.inf, NO_BRANCH
        if learns_missing_branch:
            missing_branch = _add_missing_to_best_branch(
                category_count, absolute_tolerance, level, parameters, workspace
            )
        for category in range(category_count):
            categories[category, CATEGORY_BRANCH] = category
        improvement = _evaluate_branches(
            workspace.stored_statistics[:category_count], parameters, workspace
        )
    else:
        if learns_missing_branch:  # The missing values are one more category.
            copy_statistics(
                workspace.missing_statistics, workspace.stored_statistics[category_count]
            )
        improvement = find_best_category_partition(
            category_count + learns_missing_branch, absolute_tolerance, level, parameters, workspace
        )
        if learns_missing_branch:  # The first category's group is branch 0.
            missing_branch = (
                categories[category_count, CATEGORY_BRANCH] ^ categories[0, CATEGORY_BRANCH]
            )
    if improvement > -np.inf and _has_two_branches(categories[:category_count]):
        return improvement, missing_branch
    return -np.inf, NO_BRANCH


@compile_helper
def build_category_histogram(entries: Array, level: LevelRows, workspace: SplitWorkspace) -> None:
    """Store the statistics and the first position of each category in `entries`."""
    start = category_count = 0
    while start < len(entries):
        stop = find_run_end(entries, start)
        statistics = workspace.stored_statistics[category_count]
        clear_statistics(statistics)
        accumulate_statistics(entries[start:stop], level, statistics)
        workspace.stored_indices[category_count, CATEGORY_START] = start
        start, category_count = stop, category_count + 1


@compile_helper
def _evaluate_branches(
    branch_statistics: Array, parameters: SplitParameters, workspace: SplitWorkspace
) -> float:
    """Return the proxy improvement of a split with any number of branches."""
    has_impurity, branch_count = parameters.impurity_address != 0, len(branch_statistics)
    outputs = workspace.criterion_outputs[: branch_count if has_impurity else 1]
    call_criterion(
        parameters.impurity_address or parameters.score_address,
        branch_statistics,
        1 if has_impurity else branch_count,
        outputs,
        workspace,
    )
    total = 0.0
    for output in outputs:
        total += output
    return -total if has_impurity else total


@compile_helper
def _add_missing_to_best_branch(
    category_count: int,
    absolute_tolerance: float,
    level: LevelRows,
    parameters: SplitParameters,
    workspace: SplitWorkspace,
) -> int:
    """Add the missing values to the category where they give the best split, and return it."""
    histogram, backup = workspace.stored_statistics[:category_count], workspace.statistics[0]
    best_category, best_change = find_largest_branch(histogram, level), -np.inf
    # A score needs all the branches for each attempt, which would take quadratic time.
    if parameters.impurity_address or category_count <= MAX_EXHAUSTIVE_CATEGORIES:
        for category in range(category_count):
            branches = (
                histogram[category : category + 1] if parameters.impurity_address else histogram
            )
            change = -_evaluate_branches(branches, parameters, workspace)
            copy_statistics(histogram[category], backup)
            add_statistics(workspace.missing_statistics, histogram[category])
            change += _evaluate_branches(branches, parameters, workspace)
            copy_statistics(backup, histogram[category])
            # The change is infinite if the category has an estimate only with the missing values.
            if change == np.inf or exceeds_with_tolerance(change, best_change, absolute_tolerance):
                best_category, best_change = category, change
    add_statistics(workspace.missing_statistics, histogram[best_category])
    return best_category


@compile_helper
def _has_two_branches(categories: Array) -> bool:
    for category in range(1, len(categories)):
        if categories[category, CATEGORY_BRANCH] != categories[0, CATEGORY_BRANCH]:
            return True
    return False


@compile_helper
def mark_category_branches(entries: Array, categories: Array) -> None:
    """Set BRANCH_START_BIT in `entries` wherever the branch differs from the previous one."""
    for category in range(1, len(categories)):
        if categories[category, CATEGORY_BRANCH] != categories[category - 1, CATEGORY_BRANCH]:
            entries[categories[category, CATEGORY_START]] |= BRANCH_START_BIT
