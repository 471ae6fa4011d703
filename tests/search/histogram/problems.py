"""Random problems with every kind of column, and a way to run each splitter on a small table."""

from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import numpy as np
import pandas as pd

from tests.learn.objectives import POWERS, RATE, SQUARED_ERROR
from tests.search.test_sorted_splitter import CRITERIA as ALL_CRITERIA
from treecraft import Objective
from treecraft.search import hybrid_splitter
from treecraft.search.histogram import partitioned_table, splitter

CRITERIA = {name: criterion for name, criterion in ALL_CRITERIA.items() if criterion.concave}
del CRITERIA["negative_regression_impurity"]  # It has no lower bound, so it is always sorted.
CRITERIA |= {objective.name: objective for objective in (SQUARED_ERROR, RATE, POWERS)}

SPECIAL_FLOATS = [-np.inf, np.inf, -0.0, 0.0, 5e-324, -5e-324, 1.0, -1.7e308, 1.7e308]
INT64_LIMITS = [-(2**63), -(2**63) + 1, -1, 2**63 - 2, 2**63 - 1]

# Each maps standard normal values to a column, and most keep their order.
COLUMN_GENERATORS = {
    "normal": lambda rng, x: x,
    "float32": lambda rng, x: x.astype(np.float32),
    "few values": lambda rng, x: x.round(),
    "many ties": lambda rng, x: (70 * x).round(),
    "mostly zero": lambda rng, x: np.maximum(x - 0.3, 0),
    "heavy tails": lambda rng, x: np.sinh(30 * x),
    "tiny": lambda rng, x: x * 1e-310,
    "distant clusters": lambda rng, x: x + 1e12 * (x > 0.5),
    "adjacent floats": lambda rng, x: 1 + (300 * abs(x)).round() * 2.0**-52,
    "special floats": lambda rng, x: np.where(x > 0, x, rng.choice(SPECIAL_FLOATS, len(x))),
    "rare outliers": lambda rng, x: np.where(rng.random(len(x)) < 0.002, np.inf * np.sign(x), x),
    "constant": lambda rng, x: np.ones(len(x)),
    "integer": lambda rng, x: pd.array((1e6 * x).astype(int), "Int64"),
    "large integers": lambda rng, x: pd.array(2**62 + (200 * x).astype(int), "Int64"),
    "int64 limits": lambda rng, x: pd.array(rng.choice(INT64_LIMITS, len(x)), "Int64"),
    "timestamp": lambda rng, x: pd.to_datetime((1.7e9 + 1e6 * x).astype(int), unit="s"),
    "boolean": lambda rng, x: pd.array(x > 0.4, "boolean"),
    "category": lambda rng, x: pd.Categorical([f"c{value % 7}" for value in (2 * x).astype(int)]),
    "many categories": lambda rng, x: pd.Categorical(
        [f"c{value}" for value in (9 * x).astype(int)]
    ),
    "ordered": lambda rng, x: pd.Categorical((3 * x).astype(int), range(-30, 30), ordered=True),
}
_UNORDERED_COLUMNS = {"category", "many categories"}


def generate_problem(seed, criterion_name, row_count=None):
    """Return a frame, a target, and options for `grow`."""
    rng, criterion = np.random.default_rng(seed), CRITERIA[criterion_name]
    row_count = row_count or int(rng.choice([40, 300, 1500]))
    names = rng.choice(list(COLUMN_GENERATORS), rng.integers(1, 7), replace=False).tolist()
    inputs = rng.normal(size=(len(names), row_count))
    if rng.random() < 0.3:  # Partitions then differ, and each lacks the rows of many nodes.
        inputs[0].sort()
    frame = pd.DataFrame(
        {name: COLUMN_GENERATORS[name](rng, x) for name, x in zip(names, inputs, strict=True)}
    )
    for name in names:
        missing_fraction = rng.choice([0, 0.02, 0.3, 1], p=[0.55, 0.2, 0.22, 0.03])
        frame.loc[rng.random(row_count) < missing_fraction, name] = None
    if rng.random() < 0.3:
        frame["copy"] = frame[names[0]]
    signal = inputs[0] + np.sin(2 * inputs[-1]) * inputs[len(names) // 2]
    response = rng.choice([0, 1, 1]) * signal + rng.choice([0, 1, 1]) * rng.normal(size=row_count)
    target, output_count = _build_target(rng, response, criterion)
    options = {
        "criterion": criterion,
        "task": criterion.task,
        "features": list(frame),
        "multiway": rng.random() < 0.4,
        "min_branch": rng.choice([0, 0, 5]),
        "missing_strategy": rng.choice(["learned", "fractional"]).item(),
        "stop": f"max_depth={rng.choice([3, 7])}",
        "weights": [None, None, rng.integers(1, 4, row_count), rng.lognormal(size=row_count)][
            rng.integers(4)
        ],
    }
    if output_count == 1 and names[0] not in _UNORDERED_COLUMNS and rng.random() < 0.3:
        options["monotonic"] = {names[0]: int(rng.choice([-1, 1]))}
    if criterion is RATE:
        frame["side"] = rng.uniform(0.5, 2, row_count)
    return frame, target, options


def _build_target(rng, response, criterion):
    """Return a target for `criterion`, and the number of independent outputs of its tree."""
    if criterion.task == "classification":
        class_count = rng.choice([2, 2, 3, 6])
        return np.floor(response).astype(int) % class_count, class_count - 1
    if criterion is RATE:
        return np.exp(response.clip(-3, 3)).round(), 1
    if rng.random() < 0.3:
        response = response.round()
    offset = 0 if isinstance(criterion, Objective) else rng.choice([0, 1e9])
    return response + offset, 6 if criterion is POWERS else 1


@contextmanager
def force_histograms(
    partition_count=2, min_node_rows=0, max_fetched_fraction=np.inf, sums_per_batch=10**6
):
    """Search any table from histograms, until its nodes have fewer than `min_node_rows` rows."""
    limits = dict.fromkeys(["MIN_ROW_COUNT", "MIN_CELL_COUNT", "MIN_LEVEL_CELLS"], 0)
    limits |= {"MIN_MEAN_NODE_ROWS": min_node_rows, "MAX_FETCHED_FRACTION": max_fetched_fraction}
    limits["MAX_CATEGORY_SUMS_PER_CELL"] = np.inf
    with ExitStack() as stack:
        stack.enter_context(patch.multiple(hybrid_splitter, **limits))
        stack.enter_context(
            patch.object(partitioned_table, "_count_partitions", lambda _: partition_count)
        )
        stack.enter_context(patch.object(splitter, "SUMS_PER_BATCH", sums_per_batch))
        yield


def force_sorting():
    """Return a context in which any table is searched in sorted columns from the root."""
    return patch.object(hybrid_splitter, "MIN_ROW_COUNT", np.inf)
