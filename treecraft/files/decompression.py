"""Decompression of gzip, bzip2, xz and Zstandard files, and of zip archives with one file."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable
from pathlib import PurePosixPath
from zipfile import BadZipFile, ZipFile

import pyarrow as pa

# `zipfile` raises RuntimeError for an encrypted file or an unknown compression method.
DECOMPRESSION_ERRORS = (EOFError, RuntimeError, BadZipFile, lzma.LZMAError, zlib.error)

_WORKBOOK_MEMBER_NAMES = frozenset({"[Content_Types].xml", "mimetype"})
_MAX_LISTED_MEMBER_COUNT = 3


def decompress(data: bytes) -> bytes:
    """Return `data` decompressed, or unchanged if it has no signature of a compression format."""
    for signature, decompress_format in _DECOMPRESSORS.items():
        if re.match(signature, data):
            return decompress_format(data)
    return data


def _decompress_zstandard(data: bytes) -> bytes:
    return bytes(pa.input_stream(pa.py_buffer(data), compression="zstd").read())


def _extract_only_member(data: bytes) -> bytes:
    """Return the only file in a zip archive. A workbook, which is also one, is returned as is."""
    archive = ZipFile(io.BytesIO(data))
    if _WORKBOOK_MEMBER_NAMES.intersection(archive.namelist()):
        return data
    # macOS adds hidden files of metadata.
    names = [
        name
        for name in archive.namelist()
        if not name.endswith("/") and not PurePosixPath(name).name.startswith(".")
    ]
    if len(names) != 1:
        raise BadZipFile(
            f"it is a zip archive of {len(names)} files, such as "
            f"{names[:_MAX_LISTED_MEMBER_COUNT]}. Extract the one that holds the table"
        )
    return archive.read(names[0])


_DECOMPRESSORS: dict[bytes, Callable[[bytes], bytes]] = {
    rb"\x1f\x8b": gzip.decompress,
    rb"BZh[1-9]1AY&SY": bz2.decompress,
    rb"\xfd7zXZ\0": lzma.decompress,
    rb"\x28\xb5\x2f\xfd": _decompress_zstandard,
    rb"PK\x03\x04": _extract_only_member,
}
