"""Helpers for the tests of `treecraft.files`."""

import csv
import io


def list_columns(table):
    """Return the feature and the values of each column of `table`."""
    columns = map(table.column, table.column_names)
    return [(column.feature, column.tolist()) for column in columns]


def format_csv_column(cells, delimiter=","):
    """Return delimited text with a column `id`, and a column `x` that holds `cells`."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    writer.writerows([("id", "x"), *enumerate(cells)])
    return text.getvalue()


def list_rows(table):
    """Return the column names of `table`, and then the cells of each row, joined with "|"."""
    rows = [table.column_names, *zip(*map(table.cells, table.column_names), strict=True)]
    return ["|".join(cell or "" for cell in row) for row in rows]
