import numpy as np

from treecraft.table import target_copies
from treecraft.table.dataset import build_dataset


def test_drop_target_copies_gives_the_same_columns_without_its_sample(monkeypatch, recwarn):
    rng = np.random.default_rng(0)
    target = rng.integers(3, size=600)
    data = {"copy": 2 - target, "noise": rng.random(600)}
    for row in (0, 199, 200, 599):
        data[f"differs at {row}"] = np.where(np.arange(600) == row, 7, target)

    def list_feature_names():
        return [column.feature.name for column in build_dataset(data, target).table.columns]

    actual = list_feature_names()
    monkeypatch.setattr(target_copies, "_SAMPLE_ROW_COUNT", 600)
    assert actual == list_feature_names() == list(data)[1:]
