import random

import pytest

from treecraft.parsing.centuries import expand_year, select_first_year


def restore_years(years, full_years=()):
    first_year = select_first_year([year % 100 for year in years], full_years)
    return [expand_year(year % 100, first_year) for year in years]


@pytest.mark.parametrize(
    "years",
    [
        [1955, 1967, 1972],
        [1940, 1995],
        [1935, 1962, 1985, 2010],
        [2024, 2034],
        [1968],
        [2024],
        range(1930, 1966),
        range(1930, 1946),
        range(1920, 1966),
        range(1925, 2021),
        range(1930, 2030),
        range(1995, 2006),
        range(2020, 2046),
    ],
    ids=str,
)
def test_select_first_year_restores_plausible_years(years):
    assert restore_years(years) == list(years)


def test_select_first_year_follows_four_digit_years():
    assert restore_years([1912, 1915], [1910]) == [1912, 1915]
    assert restore_years([2001, 2005], [1900, 9999]) == [2001, 2005]


def test_select_first_year_keeps_range_contiguous_with_margins():
    generator = random.Random(0)
    for _ in range(500):
        start, length = generator.randrange(100), generator.randint(1, 90)
        years = restore_years(range(start, start + length))
        assert years == list(range(years[0], years[0] + length))
        first_year = select_first_year([year % 100 for year in years])
        margin = min(20, (100 - length) // 2)
        assert first_year <= years[0] - margin
        assert years[-1] + margin < first_year + 100
