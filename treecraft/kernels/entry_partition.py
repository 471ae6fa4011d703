"""Stable partitioning of a column's entries among child nodes, so that they stay sorted."""

from treecraft.kernels.arrays import (
    INDEX_MASK,
    POSITIVE_CLASS_BIT,
    RANK_MASK,
    ROW_INDEX_MASK,
    Array,
    LevelRows,
    RowMapping,
)
from treecraft.kernels.compilation import compile_helper
from treecraft.kernels.intrinsics import prefetch_row
from treecraft.kernels.workspace import SplitWorkspace

_PRESERVED_BITS = RANK_MASK | POSITIVE_CLASS_BIT


@compile_helper
def partition_entries(
    parent: int,
    source: Array,
    destination: Array,
    mapping: RowMapping,
    level: LevelRows,
    workspace: SplitWorkspace,
) -> None:
    """Copy the entries of `parent` in `source` to its children in `level`, in `destination`."""
    entries = source[mapping.parent_offsets[parent] : mapping.parent_offsets[parent + 1]]
    first_child, stop_child = mapping.child_offsets[parent], mapping.child_offsets[parent + 1]
    child_starts = level.node_offsets[first_child:stop_child]
    if len(child_starts) > 2:
        _partition_multiway(entries, mapping, child_starts, workspace.index_buffer, destination)
    elif mapping.divided_counts[parent]:
        _partition_binary_with_divided_rows(entries, mapping.new_rows, child_starts, destination)
    else:
        _partition_binary(entries, mapping.new_rows, child_starts, destination)


@compile_helper
def _partition_binary(
    entries: Array, new_rows: Array, child_starts: Array, destination: Array
) -> None:
    """Partition without conditional jumps, which the processor would mispredict.

    This is the hottest loop of a search. It updates one counter, which is faster than updating a
    write position for each child.
    """
    left_start, right_start, right_count = child_starts[0], child_starts[1], 0
    for position in range(len(entries)):
        prefetch_row(new_rows, entries, position)
        entry = entries[position]
        new_row = new_rows[entry & ROW_INDEX_MASK]
        goes_right = new_row >= right_start
        left, right = left_start + position - right_count, right_start + right_count
        new_position = (right if goes_right else left) & INDEX_MASK
        destination[new_position] = (entry & _PRESERVED_BITS) | new_row
        right_count += goes_right


@compile_helper
def _partition_binary_with_divided_rows(
    entries: Array, new_rows: Array, child_starts: Array, destination: Array
) -> None:
    """Write each entry twice to avoid jumps. An unneeded copy goes to the buffer's unused end."""
    left_start, right_start, unused = child_starts[0], child_starts[1], len(destination) - 1
    left, right = left_start, right_start
    for position in range(len(entries)):
        prefetch_row(new_rows, entries, position)
        new_row = new_rows[entries[position] & ROW_INDEX_MASK]
        divided_mask = new_row >> 63  # all ones for a divided row, and otherwise 0
        entry = (entries[position] & _PRESERVED_BITS) | (new_row ^ divided_mask)
        goes_left = new_row < right_start
        goes_right = (new_row | divided_mask) & ROW_INDEX_MASK >= right_start
        left_position = (left if goes_left else unused) & INDEX_MASK
        right_position = (right if goes_right else unused) & INDEX_MASK
        destination[left_position] = entry + (left_start & divided_mask)
        destination[right_position] = entry + (right_start & divided_mask)
        left += goes_left
        right += goes_right


@compile_helper
def _partition_multiway(
    entries: Array,
    mapping: RowMapping,
    child_starts: Array,
    write_positions: Array,
    destination: Array,
) -> None:
    for branch in range(len(child_starts)):
        write_positions[branch] = child_starts[branch]
    for position in range(len(entries)):
        prefetch_row(mapping.new_rows, entries, position)
        prefetch_row(mapping.row_branches, entries, position)
        row = entries[position] & ROW_INDEX_MASK
        preserved_bits, new_row = entries[position] & _PRESERVED_BITS, mapping.new_rows[row]
        if new_row >= 0:
            branch = mapping.row_branches[row] & INDEX_MASK
            destination[write_positions[branch] & INDEX_MASK] = preserved_bits | new_row
            write_positions[branch] += 1
        else:
            for branch in range(len(child_starts)):
                fractional_row = child_starts[branch] + ~new_row
                destination[write_positions[branch] & INDEX_MASK] = preserved_bits | fractional_row
                write_positions[branch] += 1
