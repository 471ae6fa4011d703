"""Selection of the century window: the 100 years that a column's two-digit years denote."""

from collections.abc import Collection

POSIX_FIRST_YEAR = 1969  # The window of a model that has no saved one.

_DEFAULT_FIRST_YEAR = 1930  # As in Excel. A constant, so that no result depends on today's date.
_DEFAULT_GAP_WEIGHT = 2  # Another gap must be this many times longer to replace the default one.
_MAX_LAST_YEAR = 2049  # Years that would end later, such as 25 to 65, are in the past.
_WINDOW_MARGIN = 20  # Years before and after the column's, for the data to predict.
_MAX_NEIGHBOR_DISTANCE = 5
_INFORMATIVE_FULL_YEARS = range(1901, 2100)  # 1900 and 9999 are common sentinels.


def expand_year(year: int, first_year: int) -> int:
    """Return the year in the window from `first_year` that has the last two digits of `year`."""
    return first_year + (year - first_year) % 100


def select_first_year(short_years: Collection[int], full_years: Collection[int] = ()) -> int:
    """Return the start of the window for a column with the two-digit `short_years`.

    `full_years` are the years that the same column writes with four digits.

    >>> for years in ([55, 67, 72], [98, 5], [25, 35]):
    ...     print([expand_year(year, select_first_year(years)) for year in years])
    [1955, 1967, 1972]
    [1998, 2005]
    [2025, 2035]
    """
    earliest, latest = _find_year_range(short_years)
    shift = _select_century_shift(earliest, latest, full_years)
    margin = min(_WINDOW_MARGIN, (99 - (latest - earliest)) // 2)
    return max(latest + shift + margin - 99, min(_DEFAULT_FIRST_YEAR, earliest + shift - margin))


def _find_year_range(short_years: Collection[int]) -> tuple[int, int]:
    """Return the earliest and latest year, if the century changes in the longest gap."""
    years = sorted({expand_year(year, _DEFAULT_FIRST_YEAR) for year in short_years})
    gaps = [(year - years[index - 1]) % 100 for index, year in enumerate(years)]
    gaps[0] *= _DEFAULT_GAP_WEIGHT
    index = gaps.index(max(gaps))
    earliest, latest = years[index], expand_year(years[index - 1], years[index])
    return (earliest - 100, latest - 100) if latest > _MAX_LAST_YEAR else (earliest, latest)


def _select_century_shift(earliest: int, latest: int, full_years: Collection[int]) -> int:
    """Return the shift that puts the most `full_years` near the range. A tie gives 0."""
    neighbors = range(earliest - _MAX_NEIGHBOR_DISTANCE, latest + _MAX_NEIGHBOR_DISTANCE + 1)
    years = [year for year in full_years if year in _INFORMATIVE_FULL_YEARS]
    return max((0, -100, 100), key=lambda shift: sum(year - shift in neighbors for year in years))
