import numpy as np
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from treecraft.search.thresholds import compute_float_thresholds, compute_integer_threshold
from treecraft.table.kinds import encode_as_integer

MANY_EXAMPLES = settings(max_examples=300)


def compute_float_threshold(low, high):
    return compute_float_thresholds(np.array([[low, high]]))[0]


def test_compute_float_thresholds_gives_short_decimal_at_any_magnitude():
    for exponent in range(-300, 300):
        low, high, expected = (float(f"{digits}e{exponent}") for digits in (1, 2, 1.5))
        assert compute_float_threshold(low, high) == expected


@MANY_EXAMPLES
@given(st.floats(allow_nan=False), st.floats(allow_nan=False))
def test_compute_float_thresholds_separates_any_two_floats(first, second):
    assume(first != second)
    low, high = sorted((first, second))
    assert low <= compute_float_threshold(low, high) < high


@MANY_EXAMPLES
@given(st.integers(-(10**6), 10**6), st.integers(1, 10**4))
def test_compute_float_thresholds_is_near_midpoint_with_no_more_digits(low, width):
    threshold = compute_float_threshold(low / 100, (low + width) / 100)
    assert abs(threshold - (low + width / 2) / 100) <= width / 400
    assert round(threshold, 3) == threshold


@MANY_EXAMPLES
@given(
    st.sampled_from(["integer", "datetime", "instant", "duration"]),
    st.integers(-(10**15), 10**15),
    st.integers(1, 10**13),
)
def test_compute_integer_threshold_separates_any_two_integers(kind, low, width):
    threshold = compute_integer_threshold(kind, low, low + width)
    assert low <= encode_as_integer(kind, threshold) < low + width
