"""Operations that numba lacks, written as LLVM instructions.

numba calls each intrinsic with a typing context and the *types* of its arguments. It returns its
signature, and a function that generates its code.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from treecraft.kernels.arrays import INDEX_MASK, ROW_INDEX_MASK, Array
from treecraft.kernels.compilation import compile_helper

# Processing this many entries takes about as long as one cache miss.
ROW_PREFETCH_DISTANCE = 128
VECTOR_PREFETCH_DISTANCE = 64
ENTRY_PREFETCH_DISTANCE = 8 * ROW_PREFETCH_DISTANCE
GATHER_BLOCK_SIZE = 8


@compile_helper
def prefetch_row(row_array: Array, entries: Array, position: int) -> None:
    """Prefetch the item of `row_array` that a loop over `entries` reads soon after `position`.

    Sorted entries refer to rows in random order, which the hardware prefetcher cannot predict.
    """
    if position + ROW_PREFETCH_DISTANCE < len(entries):
        later_entry = entries[(position + ROW_PREFETCH_DISTANCE) & INDEX_MASK]
        _prefetch_item(row_array, later_entry & ROW_INDEX_MASK)
    _prefetch_item(entries, position + ENTRY_PREFETCH_DISTANCE)


@compile_helper
def prefetch_vector(row_vectors: Array, entries: Array, position: int) -> None:
    """Like `prefetch_row`, for a C-contiguous matrix that has a vector for each row."""
    if position + VECTOR_PREFETCH_DISTANCE < len(entries):
        later_row = entries[(position + VECTOR_PREFETCH_DISTANCE) & INDEX_MASK] & ROW_INDEX_MASK
        _prefetch_item(row_vectors, later_row * row_vectors.shape[1])


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch_item(_typing_context: Any, array: Any, index: Any) -> Any:
    """Start loading `array[index]` into the cache. An index that is out of bounds is harmless."""

    def generate_code(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        data = context.make_array(array)(context, builder, values[0]).data
        _generate_prefetch(
            builder, builder.bitcast(builder.gep(data, values[1:]), cgutils.voidptr_t)
        )

    return types.void(array, types.intp), generate_code


@intrinsic  # type: ignore[untyped-decorator]
def prefetch_address(_typing_context: Any, address: Any) -> Any:
    """Start loading the memory at `address` into the cache."""

    def generate_code(_context: Any, builder: Any, _signature: Any, values: Any) -> None:
        _generate_prefetch(builder, builder.inttoptr(values[0], cgutils.voidptr_t))

    return types.void(types.intp), generate_code


def _generate_prefetch(builder: Any, pointer: Any) -> None:
    read_access, high_locality, data_cache = map(cgutils.int32_t, (0, 3, 1))
    arguments = pointer, read_access, high_locality, data_cache
    function_type = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
    prefetch = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch")
    builder.call(prefetch, arguments)


@intrinsic  # type: ignore[untyped-decorator]
def load_item(_typing_context: Any, address: Any, scalar_class: Any) -> Any:
    """Return the item at `address`, whose type is `scalar_class`, such as `np.float32`."""
    item_type = scalar_class.instance_type

    def generate_code(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        pointer = builder.inttoptr(values[0], context.get_value_type(item_type).as_pointer())
        return builder.load(pointer, align=1)

    return item_type(types.intp, scalar_class), generate_code


@intrinsic  # type: ignore[untyped-decorator]
def select_unpredictably(_typing_context: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """Return one of two integers, and keep the compiler from turning the choice into a jump."""

    def generate_code(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        result = builder.select(*values)
        result.set_metadata("unpredictable", builder.module.add_metadata([]))
        return result

    return types.int64(types.boolean, types.int64, types.int64), generate_code


@intrinsic  # type: ignore[untyped-decorator]
def shift_uint16_right(_typing_context: Any, value: Any, shift: Any) -> Any:
    """Return `value >> shift`. numba would widen both to 64 bits, which fills a vector sooner."""

    def generate_code(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.lshr(*values)

    return types.uint16(types.uint16, types.uint16), generate_code


@intrinsic  # type: ignore[untyped-decorator]
def add_pair(_typing_context: Any, array: Any, index: Any, first: Any, second: Any) -> Any:
    """Add two floats to `array[index]` and the next item, as one vector."""

    def generate_code(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        vector_type = ir.VectorType(ir.DoubleType(), 2)
        data = context.make_array(array)(context, builder, values[0]).data
        pointer = builder.bitcast(builder.gep(data, values[1:2]), vector_type.as_pointer())
        pair = vector_type(ir.Undefined)
        for lane, value in enumerate(values[2:]):
            pair = builder.insert_element(pair, value, cgutils.int32_t(lane))
        builder.store(builder.fadd(builder.load(pointer, align=8), pair), pointer, align=8)

    return types.void(array, types.intp, types.float64, types.float64), generate_code


@intrinsic  # type: ignore[untyped-decorator]
def add_four_items(
    _typing_context: Any, sums: Any, sum_index: Any, source: Any, source_index: Any
) -> Any:
    """Add four float64 items of `source` to four of `sums`, as one vector. The indices are flat."""

    def generate_code(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        pointer_type = ir.VectorType(ir.DoubleType(), 4).as_pointer()
        sum_pointer, source_pointer = (
            builder.bitcast(
                builder.gep(context.make_array(array)(context, builder, value).data, [index]),
                pointer_type,
            )
            for array, value, index in ((sums, *values[:2]), (source, *values[2:]))
        )
        addends = builder.load(sum_pointer, align=8), builder.load(source_pointer, align=8)
        builder.store(builder.fadd(*addends), sum_pointer, align=8)

    return types.void(sums, types.intp, source, types.intp), generate_code


@intrinsic  # type: ignore[untyped-decorator]
def gather_block(
    _typing_context: Any, source: Any, indices: Any, destination: Any, start: Any
) -> Any:
    """Copy GATHER_BLOCK_SIZE items of `source[indices]` from `start` on, with one store."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        source_data, index_data, destination_data = (
            context.make_array(array)(context, builder, value).data
            for array, value in zip(signature.args[:3], values[:3], strict=True)
        )
        vector_type = ir.VectorType(context.get_data_type(source.dtype), GATHER_BLOCK_SIZE)
        block, index_data = vector_type(ir.Undefined), builder.gep(index_data, values[3:])
        for lane in map(cgutils.int32_t, range(GATHER_BLOCK_SIZE)):
            index = builder.load(builder.gep(index_data, [lane]))
            block = builder.insert_element(
                block, builder.load(builder.gep(source_data, [index])), lane
            )
        pointer = builder.bitcast(
            builder.gep(destination_data, values[3:]), vector_type.as_pointer()
        )
        builder.store(block, pointer, align=1)

    return types.void(source, indices, destination, types.intp), generate_code


@intrinsic  # type: ignore[untyped-decorator]
def flatten_rows(_typing_context: Any, matrix: Any) -> Any:
    """Return a one-dimensional view of a C-contiguous matrix. numba's `reshape` is a slow call."""
    vector_type = matrix.copy(ndim=1, layout="C")

    def generate_code(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        source = context.make_array(matrix)(context, builder, values[0])
        vector = context.make_array(vector_type)(context, builder)
        context.populate_array(
            vector,
            data=source.data,
            shape=[source.nitems],
            strides=[source.itemsize],
            itemsize=source.itemsize,
            meminfo=None,
        )
        return vector._getvalue()

    return vector_type(matrix), generate_code


@intrinsic  # type: ignore[untyped-decorator]
def atomic_fetch_add(_typing_context: Any, counter: Any, increment: Any) -> Any:
    """Atomically add `increment` to `counter[0]`, and return its previous value."""

    def generate_code(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        pointer = context.make_array(counter)(context, builder, values[0]).data
        return builder.atomic_rmw("add", pointer, values[1], "monotonic")

    return counter.dtype(counter, counter.dtype), generate_code


@intrinsic  # type: ignore[untyped-decorator]
def call_address(
    _typing_context: Any,
    address: Any,
    statistics: Any,
    input_count: Any,
    branch_count: Any,
    scratch: Any,
    outputs: Any,
) -> Any:
    """Call the C function at `address`, whose signature is `callbacks.CALLBACK_SIGNATURE`."""

    def generate_code(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        statistics_array = context.make_array(statistics)(context, builder, values[1])
        scratch_data = context.make_array(scratch)(context, builder, values[4]).data
        output_data = context.make_array(outputs)(context, builder, values[5]).data
        statistic_count = builder.extract_value(statistics_array.shape, 1)
        arguments = statistics_array.data, *values[2:4], statistic_count, scratch_data, output_data
        argument_types = [argument.type for argument in arguments]
        function_type = ir.FunctionType(statistic_count.type, argument_types)
        return builder.call(builder.inttoptr(values[0], function_type.as_pointer()), arguments)

    signature = types.intp(types.intp, statistics, types.intp, types.intp, scratch, outputs)
    return signature, generate_code
