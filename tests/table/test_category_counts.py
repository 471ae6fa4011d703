import numpy as np
import pytest

from treecraft.table.categories import remove_unused_categories
from treecraft.table.column_roles import count_categories
from treecraft.table.columns import Column
from treecraft.table.kinds import Feature


@pytest.mark.parametrize("row_count", [50, 30_000])
@pytest.mark.parametrize("category_count", [3, 12, 13])
def test_category_functions_match_python_when_only_last_row_has_a_category(
    category_count, row_count
):
    codes = np.random.default_rng(0).integers(-1, category_count - 2, row_count, np.int32)
    codes[-1] = category_count - 1
    column = Column(Feature("x", "integer", categorical=True), codes, tuple(range(category_count)))
    expected_counts = list(map(codes.tolist().count, range(category_count)))
    assert count_categories(column).tolist() == expected_counts
    reduced = remove_unused_categories(column)
    assert reduced.categories == tuple(np.flatnonzero(expected_counts))
    assert reduced.tolist() == column.tolist()
