from datetime import date

import pytest

from treecraft import TreecraftError, grow, load, predict, save
from treecraft.table.kinds import Feature

pytestmark = pytest.mark.usefixtures("each_file_size")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1.5", "2", "lots"], r"line 4, column 'x'.*'lots'.*missing=\['lots'\].*categorical="),
        (["kg", "1", "2"], r"line 2.*'kg'.*skip=\[2\]"),
        (["0", "1"] * 20 + ["l"], "line 42"),
        (["none"] * 30 + ["1.5", "2.5", "3.5"], "line 2"),
        (["1", "2", "1_000"], "line 4"),
        (["12", "1,234"], r"line 3.*decimal='\.'.*1234 or decimal=','.*1\.234"),
        (["1.5", "2.5", "3,5"], "line 4.*decimal=','"),
        (["3 kg", "4 kg", "500 g"], "line 4.*different units"),
        (["5%", "6%", "7"], "line 4.*different units"),
        (["$5", "$6", "€7"], "line 4.*different units"),
        (["$5", "$6", "$1.2M"], "line 4.*different units"),
        (["03/03/2024", "01/02/2024"], "line 3.*dates='dmy'.*2024-02-01 or dates='mdy'"),
        (["13/01/2024", "14/01/2024", "01/15/2024"], "line 4.*dates='mdy'"),
        (["2024-01-05", "2024-01-06", "2024-02-30"], "line 4.*holds dates"),
        (["2024-01-05 10:00Z", "2024-01-05 10:00"], "line 3.*time zone"),
    ],
)
def test_column_raises_with_line_and_correction_for_invalid_cell(read_cells, cells, message):
    table = read_cells(cells)
    with pytest.raises(TreecraftError, match=message):
        table.column("x")


def test_column_raises_for_three_decimals_when_delimiter_is_semicolon(read_cells):
    with pytest.raises(TreecraftError, match="decimal="):
        read_cells(["950", "1.234"], ";").column("x")


@pytest.mark.parametrize(
    ("cells", "options", "values"),
    [
        (["1,234"], {"decimal": "."}, [1234]),
        (["1,234"], {"decimal": ","}, [1.234]),
        (["1.234"], {"decimal": ","}, [1234]),
        (["01/02/2024"], {"dates": "dmy"}, [date(2024, 2, 1)]),
        (["01/02/2024"], {"dates": "mdy"}, [date(2024, 1, 2)]),
        (["1.5", "lots", "it's"], {"missing": ["lots", "it's"]}, [1.5, None, None]),
        (["1.5", "-999", "-999.0"], {"missing": -999}, [1.5, None, None]),
        (["1", "-999", "-999.0"], {"missing": ["-999"]}, [1, None, None]),
    ],
)
def test_column_applies_suggested_option(read_cells, cells, options, values):
    assert read_cells(cells, **options).column("x").tolist() == values


def test_column_takes_convention_from_other_columns_when_ambiguous(read_content):
    table = read_content("a;b;c;d\n1.234;2,5;01/02/2024;13/02/2024\n")
    assert table.column("a").tolist() == [1234]
    assert table.column("c").tolist() == [date(2024, 2, 1)]


def test_column_raises_when_two_digit_year_may_come_first(read_cells):
    cells = [f"23/01/{day}" for day in range(18, 32)]
    with pytest.raises(TreecraftError, match=r"line 2, .* the year could come first"):
        read_cells(cells).column("x")
    assert read_cells(cells, dates="dmy").column("x").tolist()[0] == date(2018, 1, 23)


@pytest.mark.parametrize(
    ("cells", "years"),
    [
        (["25/03/55", "14/08/67", "19/01/72"], [1955, 1967, 1972]),
        (["25-Mar-30", "Aug 14, 65", "19 Jan 48"], [1930, 1965, 1948]),
        (["3/25/68 10:00", "8/14/69 2:00 PM"], [1968, 1969]),
        (["25.03.55 10:00:00.2024Z", "14.08.67 10:00 +0100"], [1955, 1967]),
        (["29/02/00", "25/03/55"], [2000, 1955]),
        (["25/03/2055", "14/08/57"], [2055, 2057]),
        (["25/03/1855", "31/12/9999", "01/01/1900", "14/08/03"], [1855, 9999, 1900, 2003]),
    ],
)
def test_column_keeps_two_digit_years_together(read_cells, cells, years):
    for step in (1, -1):
        values = read_cells(cells[::step]).column("x").tolist()
        assert [value.year for value in values] == years[::step]


def test_column_saves_no_century_window_when_years_have_four_digits(read_cells):
    assert read_cells(["25/03/1955", "5 Mar 2024"]).column("x").feature.reading.first_year == 0


def test_predict_applies_saved_century_window(read_content, tmp_path):
    training_table = read_content("born,y\n25/03/25,old\n14/08/45,old\n19/01/72,young\n")
    save(tmp_path / "model.json", grow(training_table, "y"))
    table = read_content("born\n13/01/21\n13/01/28\n13/01/03\n")
    assert list(predict(load(tmp_path / "model.json"), table)) == ["old", "old", "young"]


def test_read_column_as_uses_posix_window_when_model_has_none(read_cells):
    column = read_cells(["25/03/68", "25/03/69"]).read_column_as(Feature("x", "date"), ())
    assert [value.year for value in column.tolist()] == [2068, 1969]
