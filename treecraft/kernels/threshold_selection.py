"""The tie rule for thresholds: the lowest that is within the tolerance of the best is selected.

The result does not depend on the order in which a search evaluates them. A *position* orders the
thresholds of a column. Those with missing values on the left come after all the others.
"""

from math import inf

from treecraft.kernels.arrays import INDEX_MASK, NO_BRANCH, LevelRows, SplitParameters
from treecraft.kernels.compilation import compile_helper
from treecraft.kernels.split_evaluation import (
    exceeds_with_tolerance,
    get_proxy_improvement,
    satisfies_constraints,
)
from treecraft.kernels.statistics import copy_statistics
from treecraft.kernels.workspace import MAY_HAVE_LOWER_TIE, SELECTED_IMPROVEMENT, SplitWorkspace

# A split is skipped only if its bound is this many tolerances too low, so that no tie is lost.
TOLERANCE_MARGIN = 4
MISSING_LEFT = 1 << 32  # It is added to the position if missing values go to the left.
NO_POSITION = 2 * MISSING_LEFT


@compile_helper
def select_best_edge(
    first_edge: int,
    stop_edge: int,
    best_improvement: float,
    selected_position: int,
    improvement_to_exceed: float,
    absolute_tolerance: float,
    level: LevelRows,
    parameters: SplitParameters,
    workspace: SplitWorkspace,
) -> tuple[float, int]:
    """Return the new best improvement and selected position, after a range of evaluated splits.

    Their positions are in `workspace.index_buffer`. A search starts from -inf and NO_POSITION.
    """
    margin, selection = TOLERANCE_MARGIN * absolute_tolerance, workspace.threshold_selection
    for edge in range(first_edge & INDEX_MASK, stop_edge):
        improvement = get_proxy_improvement(edge, parameters, workspace)
        if improvement < improvement_to_exceed - margin:
            continue
        is_best, position = improvement > best_improvement, workspace.index_buffer[edge]
        is_lower = position < selected_position
        is_relevant = is_best or (
            is_lower
            and improvement > -inf
            and not exceeds_with_tolerance(best_improvement, improvement, absolute_tolerance)
        )
        if not (is_relevant and satisfies_constraints(edge, level, parameters, workspace)):
            continue
        if is_lower or exceeds_with_tolerance(
            improvement, selection[SELECTED_IMPROVEMENT], absolute_tolerance
        ):
            # The earlier selection can have hidden thresholds between its position and this one.
            if not (
                is_lower
                or exceeds_with_tolerance(improvement, best_improvement, absolute_tolerance)
            ):
                selection[MAY_HAVE_LOWER_TIE] = True
            selected_position, selection[SELECTED_IMPROVEMENT] = position, improvement
            copy_statistics(workspace.statistics[2 * edge], workspace.best_left_statistics)
        best_improvement = max(best_improvement, improvement)
    return best_improvement, selected_position


@compile_helper
def get_missing_branch(position: int, learns_missing_branch: bool) -> int:
    """Return the branch of missing values for the threshold at `position`."""
    return int(position < MISSING_LEFT) if learns_missing_branch else NO_BRANCH


@compile_helper
def needs_another_search(workspace: SplitWorkspace) -> bool:
    """Return whether to search all thresholds again, now that the best improvement is known."""
    may_have_lower_tie = bool(workspace.threshold_selection[MAY_HAVE_LOWER_TIE])
    workspace.threshold_selection[MAY_HAVE_LOWER_TIE] = False
    return may_have_lower_tie
