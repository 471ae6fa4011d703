"""Print the cross-validated accuracy, size and calibration of `fit` on a directory of CSV files.

    python benchmarks/accuracy.py DIRECTORY [--shuffles 5] [--max-leaves 8]

Each file has a header, and its last column is the target. A row's fold is its index mod 5.
Shuffle 0 keeps the file's row order, so that other learners can be scored on the same folds.
"""

from argparse import ArgumentParser
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import treecraft
from treecraft.learn.evaluation import Learner
from treecraft.table.columns import Dataset
from treecraft.table.dataset import build_dataset

FOLD_COUNT = 5
METRICS_BY_TASK = {"classification": ("accuracy", "brier"), "regression": ("r2",)}


def read_dataset(path: Path) -> Dataset:
    """Return the file at `path`, for classification if its target is categorical."""
    source = treecraft.read_table(path)
    target_name = source.column_names[-1]
    task = "classification" if source.column(target_name).feature.categorical else "regression"
    return build_dataset(source, target_name, task=task)


def cross_validate(learner: Learner, dataset: Dataset, shuffle_index: int) -> np.ndarray:
    """Return the leaf count followed by the metrics, each averaged over the folds."""
    rows = np.arange(dataset.table.row_count)
    positions = np.random.default_rng(shuffle_index).permutation(rows) if shuffle_index else rows
    row_folds = positions % FOLD_COUNT
    fold_results = []
    for fold in range(FOLD_COUNT):
        model = learner(dataset.take(rows[row_folds != fold]), dataset.target.feature.name)
        scores = treecraft.evaluate(model, dataset.take(rows[row_folds == fold]))
        leaf_count = sum(1 for _ in treecraft.leaves(model.tree))
        metrics = [getattr(scores, metric) for metric in METRICS_BY_TASK[dataset.task]]
        fold_results.append([leaf_count, *metrics])
    return np.mean(fold_results, axis=0)


def format_result(label: str, result: np.ndarray) -> str:
    leaf_count, *metrics = result
    return f"{label:24}{leaf_count:10.1f}" + "".join(f"{metric:10.4f}" for metric in metrics)


def generate_report(
    learner: Learner, task: str, datasets: dict[str, Dataset], shuffle_count: int
) -> Iterator[str]:
    """Yield a header, a line for each of `datasets`, and the means over all of them."""
    yield f"{task:24}" + "".join(f"{heading:>10}" for heading in ("leaves", *METRICS_BY_TASK[task]))
    results_by_dataset = []
    for name, dataset in datasets.items():
        results = [
            cross_validate(learner, dataset, shuffle_index)
            for shuffle_index in range(shuffle_count)
        ]
        results_by_dataset.append(results)
        yield format_result(name, np.mean(results, axis=0))
    means_by_shuffle = np.mean(results_by_dataset, axis=0)
    if shuffle_count > 1:
        for shuffle_index, means in enumerate(means_by_shuffle):
            yield format_result(f"mean, shuffle {shuffle_index}", means)
    yield format_result(f"mean of {len(datasets)} tables", means_by_shuffle.mean(axis=0)) + "\n"


def main() -> None:
    parser = ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("directory", type=Path)
    parser.add_argument("--shuffles", type=int, default=1, help="number of row orders to average")
    parser.add_argument("--min-rows", type=int, default=50, help="skip files with fewer rows")
    parser.add_argument("--max-leaves", type=int, help="the option of `fit`")
    parser.add_argument("--min-branch", type=float, help="the option of `fit`")
    arguments = parser.parse_args()
    learner = partial(
        treecraft.fit, max_leaves=arguments.max_leaves, min_branch=arguments.min_branch
    )
    if arguments.shuffles < 1:
        parser.error(f"--shuffles must be at least 1, not {arguments.shuffles}")
    datasets = {
        path.stem: dataset
        for path in sorted(arguments.directory.glob("*.csv"))
        if (dataset := read_dataset(path)).table.row_count >= arguments.min_rows
    }
    if not datasets:
        parser.error(f"{arguments.directory} has no CSV file of {arguments.min_rows} rows or more")
    for task in METRICS_BY_TASK:
        task_datasets = {
            name: dataset for name, dataset in datasets.items() if dataset.task == task
        }
        if task_datasets:
            for line in generate_report(learner, task, task_datasets, arguments.shuffles):
                print(line, flush=True)


if __name__ == "__main__":
    main()
