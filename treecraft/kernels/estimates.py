"""The value that a set of rows would predict, for monotonic constraints and to sort categories."""

import numpy as np

from treecraft.kernels.arrays import Array, LevelRows, SplitParameters
from treecraft.kernels.compilation import compile_helper
from treecraft.kernels.intrinsics import call_address
from treecraft.kernels.statistics import SUM, get_total_weight, has_vectors
from treecraft.kernels.workspace import SplitWorkspace


@compile_helper
def compute_estimate(
    statistics: Array,
    row: int,
    output_index: int,
    level: LevelRows,
    parameters: SplitParameters,
    workspace: SplitWorkspace,
) -> float:
    """Return an objective's output for `statistics[row]`, or NaN if it has none.

    For moments the result is the centered mean, and for two classes the proportion of class 1.
    """
    if not has_vectors(level):
        return float(statistics[row, SUM] / get_total_weight(statistics[row], level))
    output, scratch = workspace.single_output, workspace.criterion_scratch
    output[0] = np.nan
    call_address(parameters.estimate_address, statistics[row:], 1, output_index, scratch, output)
    return float(output[0])
