"""Atomic file replacement: a reader sees the old content or the new, never a partial file."""

import errno
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import BinaryIO, TypeAlias

from treecraft.errors import TreecraftError

FilePath: TypeAlias = str | os.PathLike[str]

STDOUT_DESCRIPTOR, STDERR_DESCRIPTOR = 1, 2
OWNER_ONLY_MODE = 0o600
DEFAULT_FILE_MODE = 0o666  # The umask then applies, as it does to any new file.
UNCHANGED_ID = -1  # For the user or the group in os.chown.


@contextmanager
def write_atomically(path: FilePath) -> Iterator[BinaryIO]:
    """Yield a binary file that replaces `path` if the `with` block ends without an exception.

    An existing file's permissions are preserved, and a symbolic link is followed. A destination
    that cannot be replaced, such as a pipe or /dev/stdout, is written to directly.

    >>> with write_atomically(os.devnull) as file:
    ...     file.write(b"oak")
    3
    """
    try:
        with _open_destination(os.path.expanduser(path)) as file:
            yield file
    except BrokenPipeError:  # The command line has a separate exit code for this error.
        raise
    except OSError as error:
        raise build_file_error("write", path, error) from error


def build_file_error(operation: str, path: FilePath, error: OSError) -> TreecraftError:
    """Return the TreecraftError for an `operation`, "read" or "write", that failed on `path`."""
    return TreecraftError(f"Cannot {operation} {os.fspath(path)}: {error.strerror or error}.")


def is_same_file(descriptor: int, path: FilePath) -> bool:
    """Return whether `path` refers to the file that is open as `descriptor`."""
    try:
        return os.path.samestat(os.fstat(descriptor), os.stat(path))
    except OSError:
        return False


def _open_destination(path: str) -> AbstractContextManager[BinaryIO]:
    """Open a temporary replacement for `path`, or `path` itself if it cannot be replaced."""
    try:
        existing_stat = os.stat(path)
    except FileNotFoundError:
        if not os.path.basename(path):  # realpath would turn "directory/" into a file name.
            raise
        return _open_replacement(os.path.realpath(path), None)
    for descriptor, stream in ((STDOUT_DESCRIPTOR, sys.stdout), (STDERR_DESCRIPTOR, sys.stderr)):
        # Replacing or reopening a redirected stream would discard its earlier output.
        if is_same_file(descriptor, path):
            stream.flush()
            return open(descriptor, "wb", closefd=False)
    if not stat.S_ISREG(existing_stat.st_mode):
        return open(path, "wb")
    if not os.access(path, os.W_OK):  # os.replace checks only the directory's permissions.
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    return _open_replacement(os.path.realpath(path), existing_stat)


@contextmanager
def _open_replacement(path: str, existing_stat: os.stat_result | None) -> Iterator[BinaryIO]:
    """Yield a temporary file that is renamed to `path` on success, and deleted on failure."""
    temporary_path = os.path.join(os.path.dirname(path), f".treecraft-{os.urandom(8).hex()}.tmp")
    # The existing file may be private, so its replacement is private until it is complete.
    mode = OWNER_ONLY_MODE if existing_stat else DEFAULT_FILE_MODE
    try:
        with open(
            temporary_path, "xb", opener=lambda name, flags: os.open(name, flags, mode)
        ) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if existing_stat:
            _copy_ownership_and_mode(existing_stat, temporary_path)
        os.replace(temporary_path, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary_path)
        raise


def _copy_ownership_and_mode(source_stat: os.stat_result, path: str) -> None:
    """Give `path` the group, owner and mode in `source_stat`, where the system permits it."""
    if hasattr(os, "chown"):
        with suppress(OSError):
            # The group is set first, because changing the owner usually requires root.
            os.chown(path, UNCHANGED_ID, source_stat.st_gid)
            os.chown(path, source_stat.st_uid, UNCHANGED_ID)
    with suppress(PermissionError):
        os.chmod(path, stat.S_IMODE(source_stat.st_mode))
