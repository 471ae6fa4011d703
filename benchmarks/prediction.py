"""Prediction with treecraft and scikit-learn trees that are trained on the same rows."""

from functools import partial

import attrs
import pandas as pd
import polars as pl
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier

import treecraft as tc
from benchmarks.datasets import add_missing_values, generate_mixed_dataset, generate_numeric_dataset
from benchmarks.learners import train_sklearn, train_treecraft
from benchmarks.timing import Job
from treecraft.sklearn import TreeClassifier

TRAINING_ROW_COUNT = 50_000


def build_prediction_job(model, sklearn_model, label, data, method="predict", target_speedup=2):
    baselines = {"scikit-learn": partial(getattr(sklearn_model, method), data)}
    return Job(label, partial(getattr(tc, method), model, data), baselines, target_speedup)


def generate_jobs():
    training_set = generate_numeric_dataset(TRAINING_ROW_COUNT)
    data, _ = generate_numeric_dataset(1_000_000)
    yield from generate_depth_8_jobs(training_set, data)
    yield from generate_full_depth_jobs(training_set, data)
    yield build_text_frame_job()


def generate_depth_8_jobs(training_set, data):
    model, sklearn_model = train_treecraft(*training_set, 8), train_sklearn(*training_set, 8)
    build_job = partial(build_prediction_job, model, sklearn_model)
    yield build_job("1,000,000 × 20, depth 8", data, target_speedup=3)
    yield build_job("the same, `predict_proba`", data, method="predict_proba")
    yield build_job("the same, float64", data.astype(float))
    names = [feature.name for feature in model.features]
    yield build_job("the same, pandas", pd.DataFrame(data, columns=names))
    yield build_job("the same, Polars", pl.DataFrame(data, schema=names))
    yield build_job("the same, 10% missing values", add_missing_values(data, 0.1))
    yield build_job("1,000 rows", data[:1000])

    row = dict(zip(names, data[0].tolist(), strict=True))
    job = build_job("`predict_row`", data[:1], target_speedup=20)
    yield job._replace(run=partial(tc.predict_row, model, row))

    estimator = TreeClassifier(prune=False, stop=["max_depth=8"]).fit(*training_set)
    job = build_job("`TreeClassifier.predict`, 1,000,000 × 20", data)
    yield job._replace(run=partial(estimator.predict, data))


def generate_full_depth_jobs(training_set, data):
    model, sklearn_model = train_treecraft(*training_set, None), train_sklearn(*training_set, None)
    build_job = partial(build_prediction_job, model, sklearn_model)
    yield build_job("1,000,000 × 20, full depth", data)
    job = build_job("the same model's first call, 50,000 rows", data[:50_000])
    # `evolve` copies the model without its cached node table and routing arrays.
    yield job._replace(run=lambda: tc.predict(attrs.evolve(model), data[:50_000]))


def build_text_frame_job():
    frame, target = generate_mixed_dataset(500_000, text_dtype="str")
    training_set = frame[:TRAINING_ROW_COUNT], target[:TRAINING_ROW_COUNT]
    text_names = frame.select_dtypes(exclude="number").columns
    encoder = make_column_transformer((OrdinalEncoder(), text_names), remainder="passthrough")
    pipeline = make_pipeline(encoder, DecisionTreeClassifier(max_depth=8))
    model = train_treecraft(*training_set, 8)
    pipeline.fit(*training_set)
    return build_prediction_job(model, pipeline, "500,000 × 14, pandas with text", frame)
