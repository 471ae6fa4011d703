"""Extra columns that let a search split on whether a value is missing."""

import numpy as np
from attrs import evolve, frozen

from treecraft.table.columns import Column, Dataset


@frozen(eq=False)
class MissingIndicator(Column):
    """A column that is 1 where the column of the same name is missing, and 0 elsewhere."""


def add_missing_indicators(dataset: Dataset) -> Dataset:
    """Return `dataset` with an indicator appended for each column that has a missing value."""
    table = dataset.table
    indicators = [
        MissingIndicator(
            evolve(column.feature, kind="number", categorical=False),
            missing_mask.astype(np.float32),
        )
        for column in table.columns
        if (missing_mask := column.get_missing_mask()).any()
    ]
    return evolve(dataset, table=evolve(table, columns=(*table.columns, *indicators)))
