import math

import pytest

from tests.files.helpers import format_csv_column
from treecraft import read_table
from treecraft.files import csv_parser, source


@pytest.fixture
def write_file(tmp_path):
    def write_content(content, name="t.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_content


@pytest.fixture
def read_content(write_file):
    """Return a function that reads a file with the given text or bytes."""
    return lambda content, **options: read_table(write_file(content), **options)


@pytest.fixture
def read_cells(read_content):
    """Return a function that reads a file whose column `x` holds the given cells."""

    def read_column_file(cells, delimiter=",", **options):
        return read_content(format_csv_column(cells, delimiter), **options)

    return read_column_file


@pytest.fixture
def simulate_file_size(monkeypatch):
    """Return a function that makes every file take the code path of a "small" or "large" one."""

    def set_size_thresholds(size):
        is_large = size == "large"
        monkeypatch.setattr(source, "MIN_VECTORIZED_STRING_COUNT", 0 if is_large else math.inf)
        monkeypatch.setattr(csv_parser, "BLOCK_SIZE", 32 if is_large else 2**30)

    return set_size_thresholds


@pytest.fixture(params=["small", "large"])
def each_file_size(request, simulate_file_size):
    """Run the test once with each code path."""
    simulate_file_size(request.param)
