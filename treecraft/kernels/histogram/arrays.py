"""The named tuples of arrays that the kernels of the histogram search exchange.

Each value of a table has a *key*, an int64 that sorts as the value does, and a 16-bit *code*, which
never decreases as the key increases. A *bin* is a range of codes, and a *histogram* has the
statistics of one node's rows in each bin of one column. Nodes are searched in *batches*.
"""

from typing import NamedTuple

from treecraft.kernels.arrays import Array

MISSING_CODE = 0xFFFF
# Every other code is below this. With at least MIN_BIN_COUNT bins, none can reach MISSING_CODE.
MAX_CODE_COUNT = 0xC000
MIN_BIN_COUNT = 8

# The last axis of an array of code ranges. Both ends belong to the range.
FIRST_CODE, LAST_CODE = range(2)
# The last axis of an array of values.
KEY, CODE = range(2)
# The last axis of `Binning.intervals`.
ORIGIN, SCALE, START_CODE, MAX_OFFSET = range(4)

# The items of `BinRecords.states`: a bin cannot be next to the best threshold, or it can and has
# one known value, or it can and its values must be fetched from the table.
SKIPPED, SINGLE_VALUE, FETCHED = range(3)


class Binning(NamedTuple):
    """The function from keys to codes for each column; see `knots.py` and `ramps.py`.

    An unordered category's code is its key.
    """

    is_unordered: Array
    is_dense: Array  # whether a column has so few codes that each is always a bin
    code_counts: Array
    knot_counts: Array  # 0 for a column that has ramps instead
    knot_keys: Array  # [column, knot], followed by the largest key up to a power of 2
    knot_codes: Array
    intervals: Array  # [column, interval, ORIGIN etc.]
    ramp_scales: Array  # [column, ORIGIN or SCALE]: the map from a value to a float32
    ramp_edges: Array  # [column, ramp + 1]
    ramp_slopes: Array  # [column, ramp]


class CodeColumns(NamedTuple):
    """The codes of a partition, in the order of its level's rows; compare `SortedColumns`."""

    buffers: Array  # [buffer, row]
    buffer_indices: Array  # the buffer of each column, then the swap buffer of each task


class HistogramLayout(NamedTuple):
    """The bins of a batch. Histogram `i * column_count + j` is that of column j in `nodes[i]`.

    A code's bin is `(code - first_code) >> shift`. One more bin, the last, has the missing values.
    """

    nodes: Array  # indices into the level
    first_codes: Array  # by histogram
    shifts: Array
    offsets: Array  # histogram i has the bins from offsets[i] to offsets[i + 1]


class BinRecords(NamedTuple):
    """What the search knows about each bin of a batch."""

    statistics: Array  # [partition, bin, statistic]; the search adds all to the first partition's
    max_decreases: Array  # a bound on the decrease in weighted impurity, or NaN if it is too low
    states: Array  # SKIPPED etc.
    branches: Array  # for a category, its branch in the column's best split


class HistogramRecords(NamedTuple):
    """What the search knows about each histogram of a batch."""

    max_decreases: Array  # the largest of its bins', or NaN
    states: Array  # the largest of its bins'
    boundaries: Array  # [histogram, side, KEY or CODE]: the values next to its best threshold
    branch_statistics: Array  # [histogram, side, statistic] for that threshold


class Cells(NamedTuple):
    """The rows of the FETCHED bins of a batch, each with its value in the bin's column."""

    offsets: Array  # [partition, histogram + 1]: where each histogram's cells start and stop
    values: Array  # [cell, KEY or CODE]
    statistics: Array  # [cell, statistic]


class EdgeWorkspace(NamedTuple):
    """The scratch arrays in which one thread lists the *edges*, or thresholds, of a histogram.

    *Item* i is the rows between the edges i and i + 1. The first and last edges are not splits.
    """

    statistics: Array  # [edge, statistic] of the rows before the edge, without missing values
    boundaries: Array  # [edge, side, KEY or CODE]
    bins: Array  # each item's bin, if the items are the bins that have rows
    is_divisible: Array  # whether there may be more thresholds inside each item
    upper_bounds: Array  # of the proxy improvement in each item and at its edges, or NaN
    sorted_cells: Array  # [2, cell, 2]: pairs of key and cell index, and a buffer for sorting them
    bucket_offsets: Array  # [2, cell + 1], for sorting
