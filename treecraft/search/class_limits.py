"""The limits on the two arrays that have a count for every class: by category, and by node."""

from treecraft.errors import TreecraftError
from treecraft.table.column_roles import count_rows_per_value
from treecraft.table.columns import Column, Dataset

MAX_CLASS_COUNTS = 50_000_000  # Categories or nodes, times classes.
# With this many classes or fewer, memory is proportional to the row count, so there is no limit.
MAX_UNLIMITED_CLASSES = 20


def compute_max_category_count(dataset: Dataset) -> int:
    """Return a bound on the categories that the search finds in one column of `dataset`.

    Raise TreecraftError if that many, times the classes, exceed `MAX_CLASS_COUNTS`.
    """
    class_count = len(dataset.target.categories)
    return max(_bound_category_count(column, class_count) for column in dataset.table.columns)


def validate_node_count(node_count: int, class_count: int) -> None:
    """Raise TreecraftError if a tree of `node_count` nodes would have too many class counts."""
    if _exceeds_limit(node_count, class_count):
        raise TreecraftError(
            f"The tree has reached {node_count:,} nodes and the target has {class_count:,} "
            f"classes, but nodes times classes must be at most {MAX_CLASS_COUNTS:,}. Merge the "
            "rare classes, or limit the tree, as in stop='max_depth=10'."
        )


def _bound_category_count(column: Column, class_count: int) -> int:
    upper_bound = min(len(column.categories), len(column.values))
    if not _exceeds_limit(upper_bound, class_count):
        return upper_bound
    if column.feature.ordered:  # It is searched as a number is.
        return 0
    # Only categories that occur are counted, so a column that `fit` has masked has one.
    category_count = len(count_rows_per_value(column))
    if _exceeds_limit(category_count, class_count):
        raise TreecraftError(
            f"The column {column.feature.name!r} has {category_count:,} categories and the target "
            f"has {class_count:,} classes, but categories times classes must be at most "
            f"{MAX_CLASS_COUNTS:,}. Drop the column, or merge the rare categories or classes."
        )
    return category_count


def _exceeds_limit(item_count: int, class_count: int) -> bool:
    return class_count > MAX_UNLIMITED_CLASSES and item_count * class_count > MAX_CLASS_COUNTS
