"""Summaries of datasets, models and scores: `summarize_*` returns JSON, and `format_*` text."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from attrs import asdict
from toolz import groupby

from treecraft.model.formatting import format_estimate, format_percentage
from treecraft.model.json_scalars import encode_scalar
from treecraft.model.json_schema import JsonObject
from treecraft.model.record import Model
from treecraft.table.columns import Column, Dataset
from treecraft.table.kinds import Feature, Reading, described
from treecraft.tree.terminal_text import format_table

if TYPE_CHECKING:
    from treecraft.learn.metrics import Scores

_MAX_UNGROUPED_COLUMNS = 40  # A wider table is summarized with one line per data type.
_MAX_NAMES_PER_GROUP = 12
_MAX_LISTED_IMPORTANCES = 5
_MIN_LISTED_IMPORTANCE = 0.005


def summarize_dataset(dataset: Dataset) -> JsonObject:
    """Return the task, the row counts and the inferred type of each column."""
    summary = {
        "task": dataset.task,
        "rows": dataset.table.row_count,
        "rows_without_target": dataset.missing_target_count,
        "target": _summarize_column(dataset.target),
        "columns": list(map(_summarize_column, dataset.table.columns)),
    }
    if dataset.target_columns:
        summary["target_columns"] = list(map(_summarize_column, dataset.target_columns))
        summary["side_columns"] = list(map(_summarize_column, dataset.side_columns))
    return summary


def summarize_model(model: Model) -> JsonObject:
    """Return the leaf count and depth of `model`."""
    return {"leaves": model.node_table.leaf_counts[0], "depth": max(model.node_table.depths)}


def summarize_scores(scores: "Scores", target: Feature) -> JsonObject:
    """Return `scores` and their baseline, with classes encoded as in a model file."""
    baseline = _serialize_scores(scores.baseline, target)
    return _serialize_scores(scores, target) | {"baseline": baseline}


def format_dataset_summary(dataset: Dataset) -> Iterator[str]:
    """Yield the lines that describe the target, features and side columns of `dataset`."""
    summary = summarize_dataset(dataset)
    target, columns = summary["target"], summary["columns"]
    task = _format_count(target["levels"], "class", "classes") if target["levels"] else "regression"
    shape = f"{_format_count(summary['rows'], 'row')} of {_format_count(len(columns), 'column')}"
    yield f"Predicting {target['name']} ({task}) from {shape}:"
    is_wide = len(columns) > _MAX_UNGROUPED_COLUMNS
    rows = _build_grouped_rows(columns) if is_wide else map(_build_column_row, columns)
    for line in format_table(rows):
        yield f"  {line}"
    if side_columns := summary.get("side_columns"):
        yield "Side columns of the objective (not features, and not needed to predict):"
        for line in format_table(map(_build_column_row, side_columns)):
            yield f"  {line}"
    if dropped_count := summary["rows_without_target"]:
        names = " or ".join(column["name"] for column in summary.get("target_columns", [target]))
        yield f"Dropped {_format_count(dropped_count, 'row')} where {names} is missing."


def format_model_summary(model: Model, output_path: str | None) -> str:
    """Return a line with the size of `model`, and `output_path` if that is a file."""
    summary = summarize_model(model)
    size = f"{_format_count(summary['leaves'], 'leaf', 'leaves')}, depth {summary['depth']:,}"
    return f"{size}." if output_path in (None, "-") else f"{size}; saved as {output_path}."


def format_importances(importances: dict[str, float]) -> Iterator[str]:
    """Yield a line with the first of `importances`, or nothing if all are negligible."""
    entries = [
        f"{name} {format_percentage(importance)}"
        for name, importance in importances.items()
        if importance >= _MIN_LISTED_IMPORTANCE
    ]
    if entries:
        ending = ", ..." if len(entries) > _MAX_LISTED_IMPORTANCES else "."
        yield f"Feature importances: {', '.join(entries[:_MAX_LISTED_IMPORTANCES])}{ending}"


def format_held_out_score(scores: "Scores") -> str:
    """Return a line with the main metric of `scores` and of their baseline."""
    # It imports the prediction kernels, which `grow` does not need.
    from treecraft.learn.metrics import ClassificationScores, CostSensitiveScores, ObjectiveScores

    rows = _format_count(scores.rows, "held-out row")
    baseline: Any = scores.baseline
    if isinstance(scores, ObjectiveScores):
        return (
            f"Mean loss ({scores.objective}) on {rows}: {format_estimate(scores.loss)}, "
            f"against {format_estimate(baseline.loss)} for a single leaf."
        )
    if isinstance(scores, CostSensitiveScores):
        return (
            f"Mean cost on {rows}: {format_estimate(scores.mean_cost)}, against "
            f"{format_estimate(baseline.mean_cost)} for always predicting the class of least cost."
        )
    if isinstance(scores, ClassificationScores):
        return (
            f"Accuracy on {rows}: {format_percentage(scores.accuracy, min_decimals=1)}, "
            f"against {format_percentage(baseline.accuracy, min_decimals=1)} "
            "for always predicting the majority class."
        )
    return (
        f"RMS error on {rows}: {format_estimate(scores.rmse)} (R² {scores.r2:z.3f}), "
        f"against {format_estimate(baseline.rmse)} for always predicting the mean."
    )


def _serialize_scores(scores: Any, target: Feature) -> JsonObject:
    fields = asdict(scores, filter=lambda field, _: field.name != "baseline")
    if "classes" in fields:
        fields["classes"] = [encode_scalar(target.kind, label) for label in scores.classes]
    return fields


def _summarize_column(column: Column) -> JsonObject:
    feature = column.feature
    return {
        "name": feature.name,
        "kind": feature.kind,
        "understood_as": ", ".join([described(feature), *_describe_text_format(feature.reading)]),
        "levels": len(column.categories) if feature.categorical else None,
        "missing": int(column.get_missing_mask().sum()),
    }


def _describe_text_format(text_format: Reading) -> Iterator[str]:
    if text_format.decimal == ",":
        yield "decimal comma"
    if text_format.unit:
        yield "100% as 1" if text_format.unit == "%" else f"in {text_format.unit}"
    if text_format.dates:
        yield "day first" if text_format.dates == "dmy" else "month first"
    if text_format.first_year:
        yield f"years {text_format.first_year} to {text_format.first_year + 99}"


def _build_column_row(column: JsonObject) -> tuple[str, str, str]:
    counts = []
    if column["levels"]:
        counts.append(_format_count(column["levels"], "value"))
    if column["missing"]:
        counts.append(f"{column['missing']:,} missing")
    return column["name"], column["understood_as"], ", ".join(counts)


def _build_grouped_rows(columns: list[JsonObject]) -> Iterator[tuple[str, str]]:
    """Yield each type description with the names of the columns that have it."""
    for description, group in groupby("understood_as", columns).items():
        names = ", ".join(column["name"] for column in group[:_MAX_NAMES_PER_GROUP])
        if len(group) > _MAX_NAMES_PER_GROUP:
            names += f" and {len(group) - _MAX_NAMES_PER_GROUP:,} more"
        yield description, names


def _format_count(count: int, singular: str, plural: str = "") -> str:
    """Return `count` and a noun. The default `plural` is `singular` with an "s".

    >>> _format_count(1, "row"), _format_count(1200, "leaf", "leaves")
    ('1 row', '1,200 leaves')
    """
    noun = singular if count == 1 else plural or f"{singular}s"
    return f"{count:,} {noun}"
