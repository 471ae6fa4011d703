"""A tight bound for a block of several items, if there are two classes.

The left branch's class counts follow a path from one corner of a rectangle to the opposite one. The
items' counts confine it to a strip along that diagonal. The strip within the rectangle is a
hexagon, and a concave impurity has its minimum at a vertex.
"""

from treecraft.kernels.arrays import Array, SplitParameters
from treecraft.kernels.compilation import compile_helper
from treecraft.kernels.split_evaluation import call_criterion
from treecraft.kernels.workspace import TEMPORARY_START, SplitWorkspace

_TINY = 1e-300  # prevents division by zero


@compile_helper
def compute_strip_bound(
    block: int, path: Array, cutoff: float, parameters: SplitParameters, workspace: SplitWorkspace
) -> float:
    """Return a bound that holds for `block` together with its edges; compare `compute_upper_bound`.

    `path` has the class counts before each of the block's items, and after the last.
    """
    impurities, last = workspace.criterion_outputs, len(path) - 1
    width, height = path[last, 0] - path[0, 0], path[last, 1] - path[0, 1]
    upper_bound = (
        -impurities[2 * block]
        - impurities[2 * block + 3]
        - (width + height) * parameters.min_impurity
    )
    if upper_bound < cutoff:
        return float(upper_bound)
    # These are distances from the diagonal, as fractions of that of the other two corners.
    above = below = 0.0
    x_scale, y_scale = 1 / max(width, _TINY), 1 / max(height, _TINY)
    x = y = 0.0
    for item in range(last):
        next_x = (path[item + 1, 0] - path[0, 0]) * x_scale
        next_y = (path[item + 1, 1] - path[0, 1]) * y_scale
        above, below = max(above, next_y - x), max(below, next_x - y)
        x, y = next_x, next_y
    above, below = min(above, 1.0), min(below, 1.0)
    for vertex, fractions in enumerate(
        ((0.0, above), (1 - above, 1.0), (below, 0.0), (1.0, 1 - below))
    ):
        _set_vertex(block, fractions, TEMPORARY_START + 2 * vertex, workspace.statistics)
    outputs = impurities[TEMPORARY_START : TEMPORARY_START + 8]
    call_criterion(
        parameters.impurity_address, workspace.statistics[TEMPORARY_START:], 1, outputs, workspace
    )
    return -float(
        min(
            outputs[0] + outputs[1],
            outputs[2] + outputs[3],
            outputs[4] + outputs[5],
            outputs[6] + outputs[7],
        )
    )


@compile_helper
def _set_vertex(block: int, fractions: tuple[float, float], row: int, statistics: Array) -> None:
    """Fill two rows with the split that has `fractions` of the block's classes on its left."""
    for side in range(2):
        for class_index in range(2):
            fraction = fractions[class_index]
            before = statistics[2 * block + side, class_index]
            after = statistics[2 * block + 2 + side, class_index]
            statistics[row + side, class_index] = before * (1 - fraction) + after * fraction
