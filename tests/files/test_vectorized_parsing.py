import random

import pytest

from tests.files.helpers import list_columns
from treecraft import TreecraftError
from treecraft.files import vectorized_parsing
from treecraft.files.raw_table import RawTable
from treecraft.table.kinds import Feature, Reading

# In a template, "#" is a random digit and "@" is a random nonzero digit.
NUMBER_TEMPLATES = [
    *("#", "@##", "0##", "@" + "#" * 17, "@" + "#" * 19, "@.0", "#.", ".##", "@.###", "@#.##"),
    *("#." + "#" * 20, "@e#", "@.##E-###", "@e+##", "@,###", "#,##", "@,###.##", "@.###,#"),
    *("@ ###", "@'###.#", "@,##,###", "inf", "Infinity"),
]
UNIT_FORMATS = ["{}"] * 6 + ["${}", "£ {}", "€{}", "US${}", "{}%", "{} %", "{} €", "{}kr"]
DATE_TEMPLATES = [
    *("20##-0@-1#", "1###-0@-3#", "20##-0@-2# 1#:3#", "19##-0@-0@T2#:0#:5#"),
    *("20##-11-1# 0#:1#:2#.###", "20##-10-1#T1#:0#:0#.#######", "20##-0@-1#T1#:1#Z"),
    *("20##-0@-1# 0#:0#:0#+0#:30", "20##-0@-1#T0#:0#:0#.#-1#:00"),
]
IRREGULAR_CELLS = ["", "NA", " null ", "#N/A", "-999", " 5 ", "x", "-nan", "+-5", "1_0", "0x1F"]
ODD_FRAGMENTS = [
    *"+-−.,'_ \t\n\xa0eEdf0９٣%$(TZ:",
    *("", "+-", "--", "..", "00", "0x", "e+", "e999", "e-999", "9" * 20),
    *("nan", "NaN", "nan(1)", "inf", "iNf", "INFINITY", "true"),
]
OPTIONS = [{}] * 4 + [{"decimal": "."}, {"decimal": ","}, {"dates": "mdy"}, {"missing": [-999, 5]}]
SAVED_FORMATS = [Reading(), Reading(decimal=","), Reading(thousands=","), Reading(("7",), unit="$")]
KINDS = ["number", "integer", "date", "datetime", "instant"]


def fill_template(template, generator):
    digit_choices = {"#": "0123456789", "@": "123456789"}
    return "".join(generator.choice(digit_choices.get(symbol, symbol)) for symbol in template)


def generate_cells(generator):
    """Return a column in one or two random formats, with an occasional irregular cell."""
    if generator.random() < 0.25:
        templates = generator.choices(DATE_TEMPLATES, k=generator.choice([1, 1, 2]))
    else:
        unit_format = generator.choice(UNIT_FORMATS)
        templates = [
            generator.choice(["", "", "-", "+"]) + unit_format.format(template)
            for template in generator.choices(NUMBER_TEMPLATES, k=generator.choice([1, 2]))
        ]
    cells = [fill_template(generator.choice(templates), generator) for _ in range(4)]
    return cells + generator.choices(IRREGULAR_CELLS, k=generator.choice([0, 0, 1]))


def describe_column_or_error(read_column, *arguments):
    try:
        column = read_column(*arguments)
    except TreecraftError as error:
        return str(error)
    return column.feature, column.feature.reading, column.values.dtype, column.tolist()


@pytest.mark.parametrize("seed", range(3))
def test_parse_regular_strings_matches_per_string_parser(
    read_cells, simulate_file_size, monkeypatch, seed
):
    generator, vectorized_columns = random.Random(seed), []
    parse_regular_strings = vectorized_parsing.parse_regular_strings

    def record_result(*arguments):
        vectorized_columns.append(parse_regular_strings(*arguments))
        return vectorized_columns[-1]

    monkeypatch.setattr(vectorized_parsing, "parse_regular_strings", record_result)
    for _ in range(300):
        cells, options = generate_cells(generator), generator.choice(OPTIONS)
        delimiter = generator.choice(",;")
        feature = Feature("x", generator.choice(KINDS), reading=generator.choice(SAVED_FORMATS))
        results = {}
        for size in ("small", "large"):
            simulate_file_size(size)
            table = read_cells(cells, delimiter, **options)
            results[size] = (
                describe_column_or_error(table.column, "x"),
                describe_column_or_error(table.read_column_as, feature, ()),
            )
        assert results["large"] == results["small"], (cells, delimiter, options, feature)
    # The comparison would be vacuous if the vectorized parser declined most columns.
    assert vectorized_columns.count(None) < 0.7 * len(vectorized_columns)


def mutate_cell(cell, generator):
    """Return `cell` with a fragment inserted or substituted at a random index, or a fragment."""
    fragment = generator.choice(ODD_FRAGMENTS)
    index = generator.choice([0, len(cell), generator.randint(0, len(cell))])
    mutated_cell = cell[:index] + fragment + cell[index + generator.randint(0, 1) :]
    return generator.choice([mutated_cell] * 3 + [generator.choice(["", "-", "+"]) + fragment])


@pytest.mark.parametrize("seed", range(2))
def test_parse_regular_strings_matches_per_string_parser_for_odd_cell(
    read_cells, simulate_file_size, monkeypatch, seed
):
    # The odd cell is then outside the sample, so that only Arrow sees it.
    monkeypatch.setattr(vectorized_parsing, "SAMPLE_ROW_COUNT", 1)
    generator = random.Random(seed)
    columns = [["1.5", "2.5", cell] for cell in IRREGULAR_CELLS]
    for _ in range(400):
        cells = generate_cells(generator)[:4]
        columns.append([*cells, mutate_cell(cells[0], generator)])
    for cells in columns:
        results = {}
        for size in ("small", "large"):
            simulate_file_size(size)
            results[size] = describe_column_or_error(read_cells(cells).column, "x")
        assert results["large"] == results["small"], cells


def test_column_creates_no_python_strings_for_regular_formats(read_content, monkeypatch):
    rows = (f"{row}.5,${row},{row}%,2024-01-05 10:00:00.{row}\n" for row in range(10_000))
    monkeypatch.delattr(RawTable, "get_string_column")
    table = read_content("a,b,c,d\n" + "".join(rows))
    assert [values[-1] for _, values in list_columns(table)[:3]] == [9999.5, 9999, 99.99]


def test_column_parses_distinct_floats_exactly_in_large_file(read_cells, monkeypatch):
    generator = random.Random(0)
    values = [generator.gauss(0, 1) if row % 7 else None for row in range(150_000)]
    monkeypatch.delattr(RawTable, "get_string_column")
    assert read_cells(values).column("x").tolist() == values
