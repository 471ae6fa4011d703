from datetime import UTC, date, datetime, time, timedelta
from math import inf

import pytest

from treecraft import TreecraftError

pytestmark = pytest.mark.usefixtures("each_file_size")


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["1", "+2", "-3", "4.0", "1e3"], "integer", [1, 2, -3, 4, 1000]),
        ([".5", "1.25E-2", "-inf", "1.234"], "number", [0.5, 0.0125, -inf, 1.234]),
        (["1.125", "2.375"], "number", [1.125, 2.375]),
        (["1.5", "", "?", "NA", "n/a", "#N/A", "NaN"], "number", [1.5, *[None] * 6]),
        (["9007199254740993", "1"], "integer", [2**53 + 1, 1]),
        (["1,234.5", "1,000", "12"], "number", [1234.5, 1000, 12]),
        (["1.234,5", "1.000"], "number", [1234.5, 1000]),
        (
            ["1,234,567", "12,34,567", "1'000", "1\xa0000"],
            "integer",
            [1234567, 1234567, 1000, 1000],
        ),
        (["$1,200", "-$5", "($7)", "8"], "integer", [1200, -5, -7, 8]),
        (["$1,200.50", "$3.25"], "number", [1200.5, 3.25]),
        (["2,50 €", "1.000,00 €"], "number", [2.5, 1000]),
        (["$1,200.00", "$(300.00)", "$ -", "$   20.00"], "integer", [1200, -300, 0, 20]),
        (["561,90 kr.", "1,- kr."], "number", [561.9, 1]),
        (["Rs.500", "Rs. 90"], "integer", [500, 90]),
        (["31-01-19", "31-01-20"], "date", [date(2019, 1, 31), date(2020, 1, 31)]),
        (["1 000 руб.", "5 руб."], "integer", [1000, 5]),
        (["2024/03/05 11:00:00 AM GMT+1"], "instant", [datetime(2024, 3, 5, 10, tzinfo=UTC)]),
        (["13-01-24", "14-01-24"], "date", [date(2024, 1, 13), date(2024, 1, 14)]),
        (["12%", "7.3%", "0%"], "number", [0.12, 0.073, 0]),
        (["12 kg", "3kg"], "integer", [12, 3]),
        (["1.5 furlongs", "2 furlongs"], "number", [1.5, 2]),
        (["−１２", "3"], "integer", [-12, 3]),
        (["", "NA"], "number", [None, None]),
        (["13/01/2024", "1/2/24", "NA"], "date", [date(2024, 1, 13), date(2024, 2, 1), None]),
        (["01/13/2024", "1/2/99"], "date", [date(2024, 1, 13), date(1999, 1, 2)]),
        (["03.03.2024"], "date", [date(2024, 3, 3)]),
        (
            ["2024-03-05", "2024/3/5", "5 Mar 2024", "05-MAR-24", "Tuesday, March 5th, 2024"],
            "date",
            [date(2024, 3, 5)] * 5,
        ),
        (
            ["2024-03-05", "3/25/24 1:05 PM"],
            "datetime",
            [datetime(2024, 3, 5), datetime(2024, 3, 25, 13, 5)],
        ),
        (["2024-03-05 10:00:00.25"], "datetime", [datetime(2024, 3, 5, 10, 0, 0, 250000)]),
        (["2024-03-05T10:00:00Z"], "instant", [datetime(2024, 3, 5, 10, tzinfo=UTC)]),
        (["2024-03-05 11:00+01:00"], "instant", [datetime(2024, 3, 5, 10, tzinfo=UTC)]),
        (["9:05", "23:59:01", "12:00 am"], "time", [time(9, 5), time(23, 59, 1), time()]),
        (["9:00", "36:00:00"], "duration", [timedelta(hours=9), timedelta(hours=36)]),
    ],
    ids=str,
)
def test_column_parses_each_number_and_date_format(read_cells, cells, kind, values):
    column = read_cells(cells).column("x")
    assert (column.feature.kind, column.feature.categorical) == (kind, False)
    assert column.tolist() == values


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "12", "345"],
        ["02134", *map(str, range(90000, 90030))],
        ["2", "4", "more"] * 3,
        ["0", "1", "2", "3+"] * 2,
        ["4WD", "2WD"],
        ["4E21", "7E10", "1A2B", "12E3", "9F00"],
        ["4e21", "7e10", "12e3", "1234", "ffff"],
        ["1234", "5678", "9012", "3456", "1A2B", "00FF"],
        ["4E21", "7E10", "12E3", "45X7"],
        ["4E2", "7E10", "12E345", "1K2", "22B10"],
        ["0-10", "10-30", ">60"],
        ["$", "$$", "$$$"],
        ["S", "M", "L", "42"],
        ["1.2.10", "1.3.11"],
        ["true", "false"],
        [*map(str, range(100, 160)), *(f"PC {number}" for number in range(20))],
    ],
    ids=lambda cells: " ".join(cells[:3]),
)
def test_column_keeps_categories_that_resemble_numbers(read_cells, cells):
    assert read_cells(cells).column("x").tolist() == cells


def test_column_is_numeric_when_one_integer_is_zero_padded(read_cells):
    assert read_cells(["07", *range(18, 60)]).column("x").tolist() == [7, *range(18, 60)]


@pytest.mark.parametrize("dash", ["-", "--", "–", "—"])
def test_column_raises_for_frequent_dash_among_integers(read_cells, dash):
    with pytest.raises(TreecraftError, match=f"missing=.'{dash}'"):
        read_cells(["1", "2", "3", dash] * 5).column("x")


@pytest.mark.parametrize("placeholder", [".", "..", "-", "--", "—", "/  /"])
def test_column_reads_placeholder_among_dates_as_missing(read_cells, placeholder):
    table = read_cells(["2024-03-05", placeholder, "-", "---"])
    column = table.column("x")
    assert column.tolist() == [date(2024, 3, 5), None, None, None]
    assert table.read_column_as(column.feature, ()).tolist() == column.tolist()


@pytest.mark.parametrize(
    "cells",
    [
        ["1200", "1350", "1500", "12O0", "1O50"],
        ["1200", "1350", "1500", "12A0"],
        ["1e3", "2e3", "5e4", "1x3"],
        ["1E21", "2E21", "3E21", "oops"],
        ["1.5E3", "2.5E3", "3.5E3", "1A2B", "9F00"],
        ["1000", "2000", "3000", "100k", "200k"],
        [*map(str, range(1000, 1100)), "1A2B", "9F00"],
    ],
    ids=lambda cells: " ".join(cells[-3:]),
)
def test_column_raises_for_typing_error_that_resembles_code(read_cells, cells):
    with pytest.raises(TreecraftError, match="the column holds numbers"):
        read_cells(cells).column("x")


@pytest.mark.usefixtures("each_file_size")
def test_column_parses_zero_padded_integer_among_fractions(read_cells):
    assert read_cells(["1.5"] * 500 + ["007"]).column("x").tolist()[-1] == 7


@pytest.mark.parametrize("marker", ["..", "…", "-nan", "-NaN(ind)"])
def test_column_reads_marker_among_numbers_as_missing(read_cells, each_file_size, marker):
    assert read_cells(["1.5", marker, "2.5"]).column("x").tolist() == [1.5, None, 2.5]
