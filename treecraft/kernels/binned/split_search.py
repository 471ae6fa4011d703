"""The best split of one node of a binned tree."""

from treecraft.kernels.arrays import INDEX_MASK, Array
from treecraft.kernels.binned.arrays import (
    FIRST_OUTPUT,
    LANE_COUNT,
    MISSING_CODE,
    SUPPORT,
    WEIGHT,
    BinnedParameters,
    BinnedTable,
    BinnedTree,
    BinnedWorkspace,
)
from treecraft.kernels.binned.random_numbers import draw_index
from treecraft.kernels.compilation import compile_helper, compile_subroutine
from treecraft.kernels.intrinsics import add_four_items, flatten_rows

# A later candidate must be better by this factor, so that rounding error does not break a tie.
TIE_FACTOR = 1 + 1e-9
_INVALID_SCORE = -1.0


@compile_subroutine
def find_node_split(
    table: BinnedTable,
    statistics: Array,
    rows: Array,
    columns: Array,
    parameters: BinnedParameters,
    workspace: BinnedWorkspace,
    tree: BinnedTree,
    node: int,
) -> None:
    """Write the best split among `columns` to `node`, whose gain must start out negative."""
    totals, splits_at_median = tree.statistics[node], parameters.has_median_root and node == 0
    _gather_statistics(statistics, rows, workspace.node_row_statistics)
    node_score = _sum_squared_outputs(totals) / (totals[WEIGHT] + parameters.l2_penalty)
    best_score = _INVALID_SCORE
    for column in columns:
        _fill_histogram(table.codes[column], table.code_counts[column], rows, workspace)
        code_count = _order_codes(table, column, totals, parameters, workspace)
        score, position, has_missing_left = _scan_codes(
            table, column, code_count, totals, parameters, workspace, splits_at_median
        )
        if node == 0:
            workspace.root_gains[column] = score - node_score
        if score >= 0 and score > best_score * TIE_FACTOR:
            best_score, tree.columns[node] = score, column
            tree.gains[node] = max(score - node_score, 0.0)
            goes_right = tree.goes_right[node]
            _assign_codes(table, column, code_count, position, totals, workspace, goes_right)
            if _has_missing_values(table, column, workspace):
                goes_right[MISSING_CODE] = not has_missing_left


@compile_helper
def add_statistics(sums: Array, sum_index: int, source: Array, source_index: int) -> None:
    """Add a row of the matrix `source` to a row of the matrix `sums`."""
    width = source.shape[1]
    if width == LANE_COUNT:
        add_four_items(sums, sum_index * LANE_COUNT, source, source_index * LANE_COUNT)
    else:
        for offset in range(0, width, LANE_COUNT):
            add_four_items(sums, sum_index * width + offset, source, source_index * width + offset)


@compile_helper
def _gather_statistics(statistics: Array, rows: Array, gathered: Array) -> None:
    flatten_rows(gathered)[: len(rows) * statistics.shape[1]] = 0.0
    for index in range(len(rows)):
        add_statistics(gathered, index, statistics, rows[index])


@compile_helper
def _fill_histogram(codes: Array, code_count: int, rows: Array, workspace: BinnedWorkspace) -> None:
    histogram, row_statistics = workspace.histogram, workspace.node_row_statistics
    flatten_rows(histogram)[: code_count * histogram.shape[1]] = 0.0
    for index in range(len(rows)):
        add_statistics(histogram, codes[rows[index]], row_statistics, index)


@compile_helper
def _sum_squared_outputs(sums: Array) -> float:
    total = 0.0
    for output in range(FIRST_OUTPUT, len(sums)):
        total += sums[output] ** 2
    return total


@compile_helper
def _has_missing_values(table: BinnedTable, column: int, workspace: BinnedWorkspace) -> bool:
    """Whether missing values need a branch. In a nominal column, they are one more category."""
    return not table.is_nominal[column] and workspace.histogram[MISSING_CODE, WEIGHT] > 0


@compile_helper
def _order_codes(
    table: BinnedTable,
    column: int,
    totals: Array,
    parameters: BinnedParameters,
    workspace: BinnedWorkspace,
) -> int:
    """List the node's codes in the order of the scan, and return their number."""
    code_count = 0
    for code in range(0 if table.is_nominal[column] else 1, table.code_counts[column]):
        workspace.ordered_codes[code_count & INDEX_MASK] = code
        code_count += workspace.histogram[code & INDEX_MASK, WEIGHT] > 0
    if table.is_nominal[column] and code_count > 2:
        _sort_categories(workspace.ordered_codes[:code_count], totals, parameters, workspace)
    return code_count


@compile_helper
def _sort_categories(
    codes: Array, totals: Array, parameters: BinnedParameters, workspace: BinnedWorkspace
) -> None:
    """Sort `codes` by their mean outputs, projected on those of the most atypical category."""
    histogram, keys = workspace.histogram, workspace.sort_keys
    axis_code, max_deviation = codes[0], 0.0
    for code in codes:
        deviation = _multiply_deviations(histogram[code], histogram[code], totals)
        if deviation > max_deviation * histogram[code, WEIGHT] * TIE_FACTOR:
            axis_code, max_deviation = code, deviation / histogram[code, WEIGHT]
    for index in range(len(codes)):  # an insertion sort
        code, position = codes[index], index
        key = _multiply_deviations(histogram[code], histogram[axis_code], totals)
        key /= histogram[code, WEIGHT] + parameters.l2_penalty
        while position and keys[position - 1] > key + abs(key) * (TIE_FACTOR - 1):
            keys[position], codes[position] = keys[position - 1], codes[position - 1]
            position -= 1
        keys[position], codes[position] = key, code


@compile_helper
def _multiply_deviations(first: Array, second: Array, totals: Array) -> float:
    """Return the dot product of two sums of outputs, each centered on the mean of `totals`."""
    product = 0.0
    for output in range(FIRST_OUTPUT, len(totals)):
        mean = totals[output] / totals[WEIGHT]
        product += (first[output] - first[WEIGHT] * mean) * (second[output] - second[WEIGHT] * mean)
    return product


@compile_helper
def _scan_codes(
    table: BinnedTable,
    column: int,
    code_count: int,
    totals: Array,
    parameters: BinnedParameters,
    workspace: BinnedWorkspace,
    splits_at_median: bool,
) -> tuple[float, int, bool]:
    """Return the best score, the position of its last left code, and whether missing is left."""
    histogram, left_sums = workspace.histogram, workspace.left_sums
    has_missing = _has_missing_values(table, column, workspace)
    flatten_rows(left_sums)[:] = 0.0
    add_statistics(left_sums, 1, histogram, MISSING_CODE)
    stride = 1 if table.is_nominal[column] else 1 + code_count // parameters.max_threshold_count
    next_position = draw_index(workspace.random_state, stride)
    best_score, best_position, has_missing_left = _INVALID_SCORE, 0, False
    min_imbalance = totals[WEIGHT]
    # With all the codes on the left, the split tests whether the value is missing.
    for position in range(code_count - 1 + has_missing):
        for side in range(1 + has_missing):
            add_statistics(left_sums, side, histogram, workspace.ordered_codes[position])
        is_last = position == code_count - 1
        if position < next_position and not is_last:
            continue
        next_position += stride
        direction = 0.0 if is_last else table.directions[column]
        for side in range(1 + (has_missing and not is_last)):
            score = _compute_score(left_sums[side], totals, direction, parameters)
            if splits_at_median:
                imbalance = abs(2 * left_sums[side, WEIGHT] - totals[WEIGHT])
                is_better = score >= 0 and imbalance * TIE_FACTOR < min_imbalance
                min_imbalance = imbalance if is_better else min_imbalance
            else:
                is_better = score >= 0 and score > best_score * TIE_FACTOR
            if is_better:
                best_score, best_position, has_missing_left = score, position, side == 1
    return best_score, best_position, has_missing_left


@compile_helper
def _compute_score(
    left: Array, totals: Array, direction: float, parameters: BinnedParameters
) -> float:
    """Return the squared sums of both branches, each divided by its weight, if they are valid."""
    if min(left[SUPPORT], totals[SUPPORT] - left[SUPPORT]) < parameters.min_support:
        return _INVALID_SCORE
    left_weight = left[WEIGHT] + parameters.l2_penalty
    right_weight = totals[WEIGHT] - left[WEIGHT] + parameters.l2_penalty
    if direction:
        last = FIRST_OUTPUT + parameters.output_count - 1
        if direction * ((totals[last] - left[last]) / right_weight - left[last] / left_weight) < 0:
            return _INVALID_SCORE
    left_squares = right_squares = 0.0
    for output in range(FIRST_OUTPUT, LANE_COUNT):  # The constant range is unrolled.
        left_squares += left[output] ** 2
        right_squares += (totals[output] - left[output]) ** 2
    for output in range(LANE_COUNT, FIRST_OUTPUT + parameters.output_count):
        left_squares += left[output] ** 2
        right_squares += (totals[output] - left[output]) ** 2
    weight_product = left_weight * right_weight
    if not weight_product > 0:  # One branch's weight is lost in the rounding error of the other's.
        return _INVALID_SCORE
    return float((left_squares * right_weight + right_squares * left_weight) / weight_product)


@compile_helper
def _assign_codes(
    table: BinnedTable,
    column: int,
    code_count: int,
    position: int,
    totals: Array,
    workspace: BinnedWorkspace,
    goes_right: Array,
) -> None:
    """Set each code's branch. An absent code takes the nearer branch, or else the larger one."""
    codes, left_weight = workspace.ordered_codes, 0.0
    for index in range(position + 1):
        left_weight += workspace.histogram[codes[index], WEIGHT]
    goes_right[: table.code_counts[column]] = 2 * left_weight * TIE_FACTOR < totals[WEIGHT]
    if table.is_nominal[column]:
        first_index = 0  # of the first category, which goes left
        for index in range(code_count):
            if (
                codes[first_index] == MISSING_CODE
                or MISSING_CODE < codes[index] < codes[first_index]
            ):
                first_index = index
        for index in range(code_count):
            goes_right[codes[index]] = index > position
        if first_index > position:
            for code in range(table.code_counts[column]):
                goes_right[code] ^= 1
        return
    first_right_code = table.code_counts[column]
    if position + 1 < code_count:
        first_right_code = (codes[position] + codes[position + 1] + 1) // 2
    for code in range(1, table.code_counts[column]):
        goes_right[code] = code >= first_right_code
