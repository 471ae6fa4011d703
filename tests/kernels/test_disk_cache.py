"""A damaged or unwritable cache costs a compilation, and at most one warning."""

import errno
import os
import subprocess
import sys
import warnings
from pathlib import Path
from types import FunctionType
from unittest.mock import patch

import numpy as np
import pytest
from numba import config
from numba.core import caching, event

import treecraft as tc
from treecraft.kernels import callbacks, disk_cache
from treecraft.kernels.compilation import compile_kernel, compile_matrix_kernel
from treecraft.model.record import Model
from treecraft.model.values import Tally
from treecraft.table.kinds import Feature

DAMAGE_FUNCTIONS = {
    "empty": lambda content: b"",
    "truncated": lambda content: content[: len(content) // 2],
    "without_last_byte": lambda content: content[:-1],
    "zeroed": lambda content: bytes(len(content)),
}


@pytest.fixture(autouse=True)
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(disk_cache, "_write_errors", [])
    disk_cache._warn_once.cache_clear()
    return tmp_path


def add_one(number):
    return number + 1


def get_last_cell(matrix):
    return matrix[-1, -1]


def compute_first_proportion(proportions):
    return proportions[0]


def copy_function(function):
    """Return `function` as a new process would see it, before a decorator has renamed it."""
    return FunctionType(function.__code__, globals())


def check_kernel():
    assert compile_kernel(copy_function(add_one))(2) == 3


def check_criterion():
    with patch.object(callbacks, "_compiled_callbacks", {}):
        callback = callbacks.build_callback(
            callbacks.evaluate_class_impurities, compute_first_proportion
        )
    assert not callback.compile_error
    assert callback.evaluate_input(np.array([[1.0, 3.0]])) == 1


def is_compiled_by(check):
    with event.install_recorder("numba:run_pass") as recorder:
        check()
    return bool(recorder.buffer)


def raise_disk_full(*_):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.parametrize("check", [check_kernel, check_criterion])
@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.filterwarnings("error")
def test_cache_is_rebuilt_once_when_file_is_damaged(cache_directory, check, suffix):
    check()
    [path] = cache_directory.rglob(f"*.{suffix}")
    for damage in DAMAGE_FUNCTIONS.values():
        path.write_bytes(damage(path.read_bytes()))
        assert is_compiled_by(check)
        assert not is_compiled_by(check)


@pytest.mark.filterwarnings("ignore::treecraft.TreecraftWarning")
def test_cache_never_returns_other_signature_when_rebuild_fails(cache_directory):
    def call_new_kernel(dtype):
        return compile_matrix_kernel(copy_function(get_last_cell))(np.full((1, 1), 1.5, dtype))

    assert call_new_kernel(np.float32) == 1.5
    [index_path] = cache_directory.rglob("*.nbi")
    index_path.write_bytes(b"")
    with patch.object(caching.IndexDataCacheFile, "_save_data", raise_disk_full):
        assert call_new_kernel(np.float64) == 1.5
    assert call_new_kernel(np.float64) == 1.5


@pytest.mark.parametrize(
    ("owner", "method_name", "cause"),
    [
        (caching.IndexDataCacheFile, "_save_index", os.strerror(errno.ENOSPC)),
        (caching.IndexDataCacheFile, "_save_data", os.strerror(errno.ENOSPC)),
        (caching._CacheLocator, "ensure_cache_path", "no cache directory is writable"),
    ],
)
def test_compilation_warns_once_when_cache_is_not_writable(monkeypatch, owner, method_name, cause):
    monkeypatch.setattr(owner, method_name, raise_disk_full)
    with warnings.catch_warnings(record=True, action="always") as caught:
        for check in (check_criterion, check_kernel, check_kernel):
            check()
    [warning] = caught
    assert warning.category is tc.TreecraftWarning
    assert cause in str(warning.message)
    assert "NUMBA_CACHE_DIR" in str(warning.message)


@pytest.mark.parametrize("command", ["fit {data} --target species", "predict {model} {data}"])
def test_command_prints_one_error_when_jit_is_disabled(tmp_path, command):
    paths = {
        "data": Path(__file__).parents[2] / "examples/penguins.csv",
        "model": tmp_path / "m.json",
    }
    model = Model(
        tc.Leaf(Tally((1.0,))),
        (Feature("island", "text", True),),
        Feature("species", "text", True),
        ("a",),
    )
    tc.save(paths["model"], model)
    arguments = [argument.format(**paths) for argument in command.split()]
    result = subprocess.run(
        [sys.executable, "-m", "treecraft", *arguments],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.stderr.splitlines()[-1].startswith("error: NUMBA_DISABLE_JIT is set")
    assert "warning" not in result.stderr
