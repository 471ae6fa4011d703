"""Saving, loading and exporting a tree of about 10,000 leaves.

The `load` job reads the files that the `save` job writes.
"""

import pickle
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import attrs
from sklearn.tree import export_graphviz, export_text

import treecraft as tc
from benchmarks.datasets import generate_numeric_dataset
from benchmarks.learners import train_sklearn, train_treecraft
from benchmarks.timing import Job

TIME_LIMIT_SECONDS = 2  # for the formats that scikit-learn does not export


def generate_jobs():
    dataset = generate_numeric_dataset(115_000)
    model, sklearn_model = train_treecraft(*dataset, None), train_sklearn(*dataset, None)
    yield from generate_serialization_jobs(model, sklearn_model)
    yield from generate_export_jobs(model, sklearn_model)


def generate_serialization_jobs(model, sklearn_model):
    with TemporaryDirectory() as directory:
        model_path, pickle_path = Path(directory, "model.json"), Path(directory, "model.pickle")
        yield Job(
            "`save`",
            partial(tc.save, model_path, model),
            {"scikit-learn pickle": lambda: pickle_path.write_bytes(pickle.dumps(sklearn_model))},
            target_speedup=2,
        )
        yield Job(
            "`load`",
            partial(tc.load, model_path),
            {"scikit-learn pickle": lambda: pickle.loads(pickle_path.read_bytes())},
            target_speedup=2,
        )


def generate_export_jobs(model, sklearn_model):
    def build_job(export, baselines, target_speedup):
        # `evolve` copies the model without its cached node table, so each call rebuilds that.
        label = f"`{export.__name__}`"
        return Job(label, lambda: export(attrs.evolve(model)), baselines, target_speedup)

    render_baseline = partial(export_text, sklearn_model, max_depth=999)
    yield build_job(tc.render, {"scikit-learn": render_baseline}, 2)
    yield build_job(tc.to_dot, {"scikit-learn": partial(export_graphviz, sklearn_model)}, 2)
    for export in (tc.to_svg, tc.to_html, tc.to_mermaid, tc.rules, tc.to_sql, tc.to_python):
        yield build_job(export, {"time limit": partial(time.sleep, TIME_LIMIT_SECONDS)}, 1)
