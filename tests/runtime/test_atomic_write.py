import os
import stat

import pytest

from treecraft import TreecraftError
from treecraft.runtime.atomic_write import write_atomically


@pytest.fixture
def existing_path(tmp_path):
    (tmp_path / "file").write_bytes(b"old")
    return tmp_path / "file"


def write_new_content(path):
    with write_atomically(path) as file:
        file.write(b"new")


def test_write_atomically_replaces_file_only_when_block_ends(existing_path):
    with write_atomically(existing_path) as file:
        file.write(b"new")
        file.flush()
        assert existing_path.read_bytes() == b"old"
    assert existing_path.read_bytes() == b"new"
    assert list(existing_path.parent.iterdir()) == [existing_path]


def test_write_atomically_leaves_directory_unchanged_when_interrupted(existing_path):
    with pytest.raises(KeyboardInterrupt, match="Ctrl-C"), write_atomically(existing_path):
        raise KeyboardInterrupt("Ctrl-C")
    assert existing_path.read_bytes() == b"old"
    assert list(existing_path.parent.iterdir()) == [existing_path]


def test_write_atomically_uses_default_permissions_when_file_is_new(existing_path):
    new_path = existing_path.with_name("n" * 255)  # The longest valid file name.
    write_new_content(new_path)
    assert new_path.stat().st_mode == existing_path.stat().st_mode


@pytest.mark.parametrize("mode", [0o600, 0o666, 0o750])
def test_write_atomically_preserves_permissions_without_widening_them(existing_path, mode):
    existing_path.chmod(mode)
    with write_atomically(existing_path) as file:
        assert not stat.S_IMODE(os.fstat(file.fileno()).st_mode) & ~mode
    assert stat.S_IMODE(existing_path.stat().st_mode) == mode


def test_write_atomically_raises_when_file_is_read_only(existing_path):
    existing_path.chmod(0o444)
    if os.access(existing_path, os.W_OK):
        pytest.skip("this user may write to any file")
    with pytest.raises(TreecraftError, match="Permission denied"):
        write_new_content(existing_path)
    assert existing_path.read_bytes() == b"old"


@pytest.mark.parametrize("name", ["file", "not yet there"])
def test_write_atomically_follows_symbolic_link(existing_path, name):
    link = existing_path.with_name("link")
    link.symlink_to(name)
    write_new_content(link)
    assert link.is_symlink()
    assert existing_path.with_name(name).read_bytes() == b"new"


def test_write_atomically_writes_directly_when_path_is_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_new_content(tmp_path / "pipe")
        assert reader.read() == b"new"


def test_write_atomically_preserves_earlier_output_when_path_is_stdout(capfd):
    print("before")
    write_new_content("/dev/stdout")
    print("after")
    assert capfd.readouterr().out == "before\nnewafter\n"


@pytest.mark.parametrize("name", ["", "absent/file", "absent/", "file/inner"])
def test_write_atomically_raises_when_path_is_invalid(existing_path, name):
    with pytest.raises(TreecraftError, match="Cannot write"):
        write_new_content(f"{existing_path.parent}/{name}")
    assert list(existing_path.parent.iterdir()) == [existing_path]
