"""Values, weights, percentages and estimates as text."""

from math import floor, inf, log10

from treecraft.table.kinds import Scalar

_MAX_PERCENTAGE_DECIMALS = 2
_ROUNDING_TOLERANCE = 1e-14  # A ratio of two equal sums can differ from 1 by this much.


def format_value(value: Scalar) -> str:
    """Format a value; a float gets the fewest digits that round-trip.

    >>> format_value(30.0), format_value(0.15), format_value("1.0"), format_value(-0.0)
    ('30', '0.15', '1.0', '0')
    """
    return repr(value or 0.0).removesuffix(".0") if isinstance(value, float) else str(value)


def format_weight(weight: float) -> str:
    """Format a weight with at most two decimals, or two significant digits below 0.01.

    >>> format_weight(12.0), format_weight(253.4103), format_weight(0.0012)
    ('12', '253.41', '0.0012')
    """
    return f"{weight:.2f}".rstrip("0").rstrip(".") if weight >= 0.01 else f"{weight:z.2g}"


def format_percentage(fraction: float, min_decimals: int = 0) -> str:
    """Format a fraction as a percentage, with enough decimals that only 0 is 0% and only 1 is 100%.

    >>> [format_percentage(fraction) for fraction in (0, 1e-9, 0.0044, 0.5, 0.9956, 0.99999, 1)]
    ['0%', '<0.01%', '0.4%', '50%', '99.6%', '>99.99%', '100%']
    """
    if 0.01 <= fraction <= 0.99 and not min_decimals:  # The usual case, which needs no search.
        return f"{fraction:.0%}"
    is_inside_range = 0 < fraction < 1 - _ROUNDING_TOLERANCE
    for decimals in range(min_decimals, _MAX_PERCENTAGE_DECIMALS + 1):
        text = f"{100 * fraction:z.{decimals}f}"
        if not is_inside_range or 0 < float(text) < 100:
            return f"{text}%"
    return "<0.01%" if fraction < 0.5 else ">99.99%"


def format_estimate(estimate: float, standard_deviation: float = 0.0) -> str:
    """Format a number with four significant digits, or enough to resolve `standard_deviation`.

    >>> format_estimate(23.456789), format_estimate(123456.7), format_estimate(1000000.123, 0.1)
    ('23.46', '123457', '1000000.12')
    """
    exponent = _compute_decimal_exponent(estimate)
    digit_count = max(4, exponent + 1)
    if standard_deviation:
        digit_count = max(digit_count, exponent - _compute_decimal_exponent(standard_deviation) + 2)
    return format_value(float(f"{estimate:.{min(digit_count, 15)}g}"))


def _compute_decimal_exponent(number: float) -> int:
    return floor(log10(abs(number))) if 0 < abs(number) < inf else 0
