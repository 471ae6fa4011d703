"""Print the peak extra memory of `grow`, as a multiple of the size of its input.

Each dataset is measured in a separate process, by its peak resident set size (Linux only).
"""

import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import treecraft as tc
from benchmarks.datasets import (
    REGRESSION,
    generate_mixed_dataset,
    generate_numeric_dataset,
    is_regression_target,
)

DATASET_GENERATORS = {
    "1,000,000 × 20, float32": lambda: generate_numeric_dataset(1_000_000),
    "1,000,000 × 20, float64": lambda: generate_numeric_dataset(1_000_000, dtype=float),
    "1,000,000 × 20, regression": lambda: generate_numeric_dataset(1_000_000, 20, REGRESSION),
    "10,000,000 × 20": lambda: generate_numeric_dataset(10_000_000),
    "2,000 × 10,000": lambda: generate_numeric_dataset(2_000, 10_000),
    "500,000 × 20, 200 classes": lambda: generate_numeric_dataset(500_000, class_count=200),
    "500,000 × 4, 100,000 categories": lambda: generate_mixed_dataset(500_000, 3, [100_000]),
}
WARM_UP_FRACTION = 0.04  # of the rows; enough to load the kernels for a large table
MAX_WARM_UP_ROW_COUNT = 40_000


def read_memory_bytes(field_name):
    """Return the field `field_name` of /proc/self/status, which is in KiB, in bytes."""
    status = Path("/proc/self/status").read_text()
    return 1024 * int(re.search(rf"{field_name}:\s*(\d+)", status)[1])


def reset_peak_memory():
    Path("/proc/self/clear_refs").write_text("5")  # The value 5 resets VmHWM; see proc(5).


def measure_memory_ratio(label):
    """Return the peak extra memory of `grow` on the dataset `label`, divided by its size."""
    data, target = DATASET_GENERATORS[label]()
    task = "regression" if is_regression_target(target) else "classification"
    options = {"stop": "max_depth=8", "multiway": False, "threads": 2, "task": task}
    rows = slice(min(round(WARM_UP_FRACTION * len(target)), MAX_WARM_UP_ROW_COUNT))
    tc.grow(data[rows], target[rows], **options)
    reset_peak_memory()
    initial_bytes = read_memory_bytes("VmRSS")
    tc.grow(data, target, **options)
    input_bytes = data.nbytes if hasattr(data, "nbytes") else data.memory_usage(deep=True).sum()
    return (read_memory_bytes("VmHWM") - initial_bytes) / input_bytes


def main():
    print("| table | extra memory |\n|---|--:|")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        ratios = pool.map(measure_memory_ratio, DATASET_GENERATORS)
        for label, ratio in zip(DATASET_GENERATORS, ratios, strict=True):
            print(f"| {label} | {ratio:.1f}× |", flush=True)


if __name__ == "__main__":
    main()
