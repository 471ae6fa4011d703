"""The kernels before and after the one sort of each column.

`pack_sort_keys` turns each value into an integer key with the row index in its low bits, so that
NumPy's vectorized integer sort can replace an argsort. `convert_keys_to_entries` then ranks them.
"""

import numpy as np

from treecraft.kernels.arrays import INDEX_MASK, MISSING_RANK, RANK_SHIFT, Array
from treecraft.kernels.compilation import compile_helper, compile_kernel, compile_matrix_kernel
from treecraft.kernels.entries import get_non_missing_entries

_MAGNITUDE_MASK = (1 << 63) - 1
_ROWS_PER_TILE = 256  # Rows are read in tiles, so that a matrix of any layout stays in the cache.


@compile_matrix_kernel
def pack_sort_keys(matrix: Array, rows: Array, buffers: Array, low_bits: Array) -> None:
    """Write the keys of each column of `matrix[rows]` to a row of `buffers`; no `rows` means all.

    The bits that the row index replaces go to `low_bits`, which is empty if they are always 0.
    """
    row_count = buffers.shape[1]
    row_mask = _compute_row_mask(row_count)
    for start in range(0, row_count, _ROWS_PER_TILE):
        stop = start + _ROWS_PER_TILE
        for column in range(len(buffers)):
            keys, tile_rows = buffers[column][start:stop], rows[start:stop]
            values = matrix[0 if len(rows) else start :, column]
            for index in range(len(keys)):
                keys[index] = compute_sort_key(
                    values[tile_rows[index] & INDEX_MASK if len(rows) else index]
                )
            if low_bits.size:
                tile_low_bits = low_bits[column][start:]
                for index in range(len(keys)):
                    tile_low_bits[index] = keys[index] & row_mask
            for index in range(len(keys)):
                keys[index] = (keys[index] & ~row_mask) | (start + index)


@compile_helper
def _compute_row_mask(row_count: int) -> int:
    """Return a mask of enough low bits for any row index."""
    mask = 1
    while mask < row_count:
        mask = 2 * mask + 1
    return mask


@compile_helper
def compute_sort_key(value: float) -> int:
    """Return an integer that sorts as `value` does. NaN sorts last, and -0.0 equals 0.0."""
    bits = int(np.float64(value).view(np.int64))
    sign_mask = bits >> 63
    return ((bits & _MAGNITUDE_MASK) ^ sign_mask) - sign_mask if value == value else MISSING_RANK


@compile_helper
def decode_sort_key(key: int) -> int:
    """Return the bits of the float64 whose sort key is `key`."""
    return key if key >= 0 else -key | ~_MAGNITUDE_MASK


@compile_kernel
def convert_keys_to_entries(
    buffers: Array, node_offsets: Array, low_bits: Array, has_ties: Array
) -> None:
    """Replace the keys in `buffers`, sorted within each node, by entries; fill `has_ties`."""
    row_mask = _compute_row_mask(buffers.shape[1])
    for column in range(len(buffers)):
        column_low_bits, any_low_bits = low_bits[column], 0
        for row in range(len(column_low_bits)):
            any_low_bits |= column_low_bits[row]
        has_ties[column] = False
        for node in range(len(node_offsets) - 1):
            keys = buffers[column][node_offsets[node] : node_offsets[node + 1]]
            if len(keys):
                _rank_keys(keys, column_low_bits if any_low_bits else column_low_bits[:0], row_mask)
                entries = get_non_missing_entries(keys)
                has_ties[column] |= (
                    len(entries) > 0 and entries[-1] >> RANK_SHIFT < len(entries) - 1
                )


@compile_helper
def _rank_keys(keys: Array, low_bits: Array, row_mask: int) -> None:
    rank, previous_key, previous_bits = -1, MISSING_RANK, 0
    for position in range(len(keys)):
        key, bits = keys[position] & ~row_mask, 0
        if len(low_bits) and (
            key == previous_key or _sort_first_run(keys[position:], low_bits, row_mask) > 1
        ):
            bits = low_bits[keys[position] & row_mask]
        rank += key != previous_key or bits != previous_bits
        previous_key, previous_bits = key, bits
        shifted_rank = MISSING_RANK if key == MISSING_RANK else rank << RANK_SHIFT
        keys[position] = shifted_rank | (keys[position] & row_mask)


@compile_helper
def _sort_first_run(keys: Array, low_bits: Array, row_mask: int) -> int:
    """Sort the first run of equal `keys` by their `low_bits`, and return its length."""
    key, length, is_sorted = keys[0] & ~row_mask, 1, True
    while length < len(keys) and keys[length] & ~row_mask == key:
        is_sorted &= low_bits[keys[length - 1] & row_mask] <= low_bits[keys[length] & row_mask]
        length += 1
    if not is_sorted:
        for position in range(length):
            row = keys[position] & row_mask
            keys[position] = (np.int64(low_bits[row]) << RANK_SHIFT) | row
        heapsort(keys[:length])
        for position in range(length):
            keys[position] = key | (keys[position] & row_mask)
    return length


@compile_helper
def heapsort(items: Array) -> None:
    """Sort `items` in place. numba's own sort allocates, and takes seconds to compile."""
    heap_size, unsifted_count = len(items), len(items) // 2
    # One loop first builds the heap and then empties it, so that `_sift_down` is inlined once.
    while heap_size > 1:
        if unsifted_count:
            unsifted_count -= 1
        else:
            heap_size -= 1
            items[0], items[heap_size] = items[heap_size], items[0]
        _sift_down(items[:heap_size], unsifted_count)


@compile_helper
def _sift_down(heap: Array, parent: int) -> None:
    while 2 * parent + 1 < len(heap):
        child = 2 * parent + 1
        if child + 1 < len(heap) and heap[child] < heap[child + 1]:
            child += 1
        if heap[parent] >= heap[child]:
            return
        heap[parent], heap[child] = heap[child], heap[parent]
        parent = child
