"""What a column's name, type and cardinality suggest about its role."""

import re

import numpy as np

from treecraft.table.columns import Array, Column

MAX_LOW_CARDINALITY = 12  # A column with this many values never has a high cardinality.
SAMPLE_ROW_COUNT = 2000  # These first rows rule out most columns without a pass over all rows.

_PERSONS = "user|customer|client|patient|participant|respondent"
# Alone, these can also name a category or a count.
_OTHER_ENTITIES = (
    "cust|member|employee|student|subject|person|household|account|acct|borrower|player"
)
_RECORDS = "row|record|serial|s|sr|sl|case|order|invoice|transaction|ticket"
_ID = r"(?i:(.*[\W_])?(uu|gu)?id|id[\W_].*)|.*[a-z]I[dD]"
_NUMBER = r"(id|no|nr|num|number)\.?"

ROW_ID_PATTERN = re.compile(
    rf"{_ID}|(?i:index|row(names)?|unnamed: 0|\.\.\.1|#|no\.?|pk|key"
    rf"|({_PERSONS}|{_OTHER_ENTITIES}|{_RECORDS})[\W_]*{_NUMBER})"
)
SERIAL_NUMBER_PATTERN = re.compile(rf"(?i:.*[\W_]({_NUMBER}|key|ref))|.*[a-z](No|Number)")
PERSON_ID_PATTERN = re.compile(
    rf"(?i:{_PERSONS}|({_PERSONS}|{_OTHER_ENTITIES})[\W_]*(id|no|nr|number|name|code|key|ref|#)\.?)"
)
ENTITY_ID_PATTERN = re.compile(rf"{_ID}|{SERIAL_NUMBER_PATTERN.pattern}|(?i:{_OTHER_ENTITIES})")


def is_key_name(name: str) -> bool:
    """Whether a column called `name` may identify an entity that has several rows."""
    return bool(PERSON_ID_PATTERN.fullmatch(name) or ENTITY_ID_PATTERN.fullmatch(name))


def is_nominal(column: Column) -> bool:
    """Whether `column` holds unordered categories."""
    return column.feature.categorical and not column.feature.ordered


def has_high_cardinality(value_count: int, row_count: int) -> bool:
    """Whether there are more distinct values than rows for each value, and more than a few."""
    return bool(value_count > max(MAX_LOW_CARDINALITY, row_count**0.5))


def count_categories(column: Column) -> Array:
    """Return the number of rows that have each category of `column`."""
    codes, category_count = column.values, len(column.categories)
    # Comparisons are vectorized, and `bincount` is not.
    if 0 < category_count <= min(MAX_LOW_CARDINALITY, len(codes) // SAMPLE_ROW_COUNT):
        return np.array([np.count_nonzero(codes == code) for code in range(category_count)])
    return np.bincount(codes + 1, minlength=category_count + 1)[1:]


def count_rows_per_value(column: Column) -> Array:
    """Return the row count of each value that occurs, without missing values."""
    if column.feature.categorical:
        counts = count_categories(column)
        nonzero_counts: Array = counts[counts > 0]
        return nonzero_counts
    return np.unique(column.values[~column.get_missing_mask()], return_counts=True)[1]


def is_monotone(values: Array) -> bool:
    """Whether `values` never decrease, or never increase."""
    return bool((values[1:] >= values[:-1]).all() or (values[1:] <= values[:-1]).all())


def is_discrete(column: Column) -> bool:
    """Whether `column` holds unordered categories or integers, even as floats."""
    if column.feature.categorical:
        return is_nominal(column)
    if column.feature.kind != "number":
        return column.feature.kind == "integer"
    limit = 2.0 ** (np.finfo(column.values.dtype).nmant + 1)  # Every larger float is an integer.
    samples = column.values[:SAMPLE_ROW_COUNT], column.values
    return not any(
        ((np.floor(values) < values) | (abs(values) > limit)).any() for values in samples
    )
