"""The schema of the model file (docs/format.md).

A *document* is a file's content as plain dicts and lists. A *record* is one of its JSON objects as
a msgspec Struct, whose annotations give the allowed types and ranges.
"""

from sys import float_info
from typing import Annotated, Any, Literal, TypeAlias

from msgspec import UNSET, Meta, Struct, UnsetType

from treecraft.table.kinds import MAX_CLASSES, Kind

FORMAT_NAME = "treecraft-model"
FORMAT_VERSION = 2  # the latest
MAX_WEIGHT = 1e150  # A product of two weights, and a sum of such products, stays finite.

JsonObject: TypeAlias = dict[str, Any]
JsonScalar: TypeAlias = Any  # The type depends on the column's kind; see `json_scalars`.
Weight: TypeAlias = Annotated[float, Meta(ge=0, le=MAX_WEIGHT)]
FiniteFloat: TypeAlias = Annotated[float, Meta(ge=-float_info.max, le=float_info.max)]
BranchIndex: TypeAlias = Annotated[int, Meta(ge=0)]


class Record(Struct, forbid_unknown_fields=True):
    """A JSON object. Fields are written in the order of declaration, and UNSET ones are omitted."""


class ReadingRecord(Record):
    """A `Reading`: the text format of a column in the training data."""

    missing: list[str] | UnsetType = UNSET
    decimal: Literal[".", ","] | UnsetType = UNSET
    thousands: Literal[".", ","] | UnsetType = UNSET
    dates: Literal["dmy", "mdy"] | UnsetType = UNSET
    unit: str | UnsetType = UNSET
    width: Annotated[int, Meta(ge=0)] | UnsetType = UNSET
    first_year: Annotated[int, Meta(ge=1, le=9900)] | UnsetType = UNSET
    has_markers: bool | UnsetType = UNSET
    literal_markers: list[str] | UnsetType = UNSET
    variants: list[str] | UnsetType = UNSET
    category_hashes: str | UnsetType = UNSET
    unseen_fraction: Annotated[float, Meta(ge=0, le=1)] | UnsetType = UNSET
    max_magnitude: Annotated[float, Meta(ge=0, le=float_info.max)] | UnsetType = UNSET


class FeatureRecord(Record):
    """A `Feature`."""

    name: str
    kind: Kind
    categorical: bool
    ordered: bool
    cased: bool
    reading: ReadingRecord | UnsetType = UNSET


class ThresholdRecord(Record, tag_field="type", tag="threshold"):
    """A `Threshold` split."""

    column: str
    threshold: JsonScalar
    missing: BranchIndex | UnsetType = UNSET
    missing_by_default: bool | UnsetType = UNSET


class MultiwayRecord(Record, tag_field="type", tag="multiway"):
    """A `Multiway` split."""

    column: str
    values: Annotated[list[JsonScalar], Meta(min_length=1)]
    missing: BranchIndex | UnsetType = UNSET
    missing_by_default: bool | UnsetType = UNSET


class GroupingRecord(Record, tag_field="type", tag="grouping"):
    """A `Grouping` split."""

    column: str
    groups: list[list[JsonScalar]]
    missing: BranchIndex | UnsetType = UNSET
    missing_by_default: bool | UnsetType = UNSET


class GapRecord(Record, tag_field="type", tag="gap"):
    """A `Gap` split."""

    column: str


SplitRecord: TypeAlias = ThresholdRecord | MultiwayRecord | GroupingRecord | GapRecord


class ClassificationNodeRecord(Record):
    """A node of a classification tree. `children` is the number of its children."""

    counts: list[Weight]
    smoothed_estimate: list[FiniteFloat] | UnsetType = UNSET
    split: SplitRecord | UnsetType = UNSET
    children: int | UnsetType = UNSET


class RegressionNodeRecord(Record):
    """A node of a regression tree. `children` is the number of its children."""

    weight: Weight
    mean: FiniteFloat
    variance: Annotated[float, Meta(ge=0, le=float_info.max)]
    smoothed_estimate: list[FiniteFloat] | UnsetType = UNSET
    split: SplitRecord | UnsetType = UNSET
    children: int | UnsetType = UNSET


class VectorNodeRecord(Record):
    """A node of a tree of an objective. `children` is the number of its children."""

    weight: Weight
    statistics: list[FiniteFloat]
    estimate: list[FiniteFloat]
    loss: FiniteFloat
    smoothed_estimate: list[FiniteFloat] | UnsetType = UNSET
    split: SplitRecord | UnsetType = UNSET
    children: int | UnsetType = UNSET


NodeRecord: TypeAlias = ClassificationNodeRecord | RegressionNodeRecord | VectorNodeRecord


class CostRecord(Record):
    """An item of `Model.costs`."""

    true: JsonScalar
    predicted: JsonScalar
    cost: float


class MonotonicRecord(Record):
    """An item of `Model.monotonic`."""

    column: str
    direction: Literal[1, -1]


class SavedObjectiveRecord(Record):
    """An `ObjectiveRecord`, without its `definition`."""

    name: str
    target_columns: Annotated[list[str], Meta(min_length=1)]
    side_columns: list[str]
    output_names: list[str]


class ModelRecord(Record, kw_only=True):
    """A whole model file."""

    format: str
    version: int
    target: FeatureRecord
    classes: Annotated[list[JsonScalar], Meta(max_length=MAX_CLASSES)]
    class_weights: list[Weight]
    smoothing: Weight
    preserves_mean: bool | UnsetType = UNSET
    costs: list[CostRecord] | UnsetType = UNSET
    monotonic: list[MonotonicRecord] | UnsetType = UNSET
    objective: SavedObjectiveRecord | UnsetType = UNSET
    features: list[FeatureRecord]
    nodes: list[Any]  # In pre-order. Their NodeRecord type depends on `classes` and `objective`.
