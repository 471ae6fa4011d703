import numpy as np

from treecraft.learn import group_keys
from treecraft.table.dataset import build_dataset


def test_is_group_key_gives_the_same_result_without_its_sample(monkeypatch):
    datasets = []
    for seed, noise_fraction in enumerate([0, 0.02, 0.08, 0.3, 0.5] * 2):
        rng = np.random.default_rng(seed)
        groups = rng.integers(700, size=5000)
        groups = np.sort(groups) if seed % 2 else groups
        x, y = rng.random((700, 2))[groups], (rng.random(700) < 0.5)[groups]
        datasets.append(build_dataset(x, y ^ (rng.random(5000) < noise_fraction)))

    def list_results():
        return [group_keys.is_group_key(data.table.columns[0], data) for data in datasets]

    actual = list_results()
    monkeypatch.setattr(group_keys, "_MAX_SAMPLE_VARIATION", np.inf)
    assert actual == list_results()
    assert set(actual) == {False, True}
