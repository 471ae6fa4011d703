"""Command-line processes and CSV reading, against scripts that use pandas and scikit-learn.

Each `predict` job reads the models that the preceding `grow` job writes.
"""

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import polars as pl

import treecraft as tc
from benchmarks.datasets import generate_mixed_dataset
from benchmarks.timing import Job
from treecraft.table.dataset import build_dataset

BASELINE_NAME = "pandas with scikit-learn"
TRAINING_SCRIPT = """
import pickle, sys, pandas, sklearn.tree
frame = pandas.read_csv(sys.argv[1])
target, data = frame.pop("y"), pandas.get_dummies(frame)
tree = sklearn.tree.DecisionTreeClassifier(criterion="entropy", max_depth=8).fit(data, target)
pickle.dump(tree, open(sys.argv[2], "wb"))
"""
PREDICTION_SCRIPT = """
import pickle, sys, pandas
tree = pickle.load(open(sys.argv[1], "rb"))
data = pandas.get_dummies(pandas.read_csv(sys.argv[2]))
data = data.reindex(columns=tree.feature_names_in_, fill_value=False)
pandas.Series(tree.predict(data)).to_csv(sys.stdout, index=False)
"""
GROW_OPTIONS = ("--target", "y", "--two-way", "--stop", "max_depth=8")


def run_python(*arguments):
    return subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def write_csv_dataset(path, row_count):
    frame, target = generate_mixed_dataset(row_count, text_dtype="str")
    frame.assign(y=pd.Categorical.from_codes(target, ["no", "yes"])).to_csv(path, index=False)


def generate_jobs():
    run_treecraft = partial(run_python, "-m", "treecraft")
    run_script = partial(run_python, "-c")
    with TemporaryDirectory() as directory:
        csv_path = Path(directory, "data.csv")
        model_path, pickle_path = Path(directory, "model.json"), Path(directory, "model.pickle")
        for row_count, grow_target_speedup, predict_target_speedup in [
            (300, 1, 1),
            (1_000_000, 5, 2),
        ]:
            write_csv_dataset(csv_path, row_count)
            yield Job(
                f"`treecraft grow`, {row_count:,} × 14 CSV",
                partial(run_treecraft, "grow", csv_path, *GROW_OPTIONS, "-o", model_path),
                {BASELINE_NAME: partial(run_script, TRAINING_SCRIPT, csv_path, pickle_path)},
                grow_target_speedup,
            )
            yield Job(
                f"`treecraft predict`, {row_count:,} rows",
                partial(run_treecraft, "predict", model_path, csv_path),
                {BASELINE_NAME: partial(run_script, PREDICTION_SCRIPT, pickle_path, csv_path)},
                predict_target_speedup,
            )
        yield Job(
            "1,000,000-row CSV to encoded columns (baselines only read)",
            lambda: build_dataset(tc.read_table(csv_path), "y"),
            {"pandas": partial(pd.read_csv, csv_path), "Polars": partial(pl.read_csv, csv_path)},
            target_speedup=2,
        )
