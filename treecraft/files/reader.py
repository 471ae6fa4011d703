"""`read_table`, and the detection of a file's format."""

import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from attrs import evolve

from treecraft.errors import TreecraftError
from treecraft.files.arff import ARFF_START_PATTERN, read_arff
from treecraft.files.decoding import convert_to_utf8
from treecraft.files.decompression import DECOMPRESSION_ERRORS, decompress
from treecraft.files.delimited import read_delimited
from treecraft.files.options import ReadOptions
from treecraft.files.raw_table import RawTable, SourceLocation
from treecraft.files.records import read_json
from treecraft.files.row_validation import name_unnamed_columns
from treecraft.files.signatures import reject_binary_format, reject_text_format
from treecraft.files.source import FileSource

_PARQUET_SIGNATURE = b"PAR1\x15"
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # xlsx or ods, and xls
_JSON_START_PATTERN = re.compile(rb'\s*(\[\s*)?\{\s*["}]')
_JSON_EXTENSION_PATTERN = re.compile(r"\.(jsonl?|ndjson)(\.gz)?$", re.IGNORECASE)


def read_table(
    path: str | os.PathLike[str],
    *,
    delimiter: str | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    missing: Iterable[str | float] = (),
    encoding: str | None = None,
    sheet: str | None = None,
    header: int | None = None,
    skip: Iterable[int] = (),
    allow_totals: bool = False,
) -> FileSource:
    r"""Read the table in a text, ARFF, JSON, Parquet or Excel file; `path` "-" is standard input.

    The options resolve ambiguities in the file, and an error names the option that it needs.
    `header` is the line number of the column names, or False if the file has none.

    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as directory:
    ...     _ = Path(directory, "prices.csv").write_text("item;price\ntea;2,50\nbun;n/a\n")
    ...     table = read_table(Path(directory, "prices.csv"))
    >>> table.column("price").tolist()
    [2.5, None]
    """
    if not isinstance(path, str | os.PathLike):
        raise TreecraftError(f"read_table takes a file's path, not a {type(path).__name__}.")
    options = ReadOptions(
        delimiter, decimal, dates, missing, encoding, sheet, header, skip, allow_totals
    )
    return FileSource(name_unnamed_columns(_read_raw_table(os.fspath(path), options)), options)


def _read_raw_table(path: str, options: ReadOptions) -> RawTable:
    """Return the cells of a file. The content determines the format, so that a pipe works too."""
    location = SourceLocation("standard input" if path == "-" else path)
    data = _read_bytes(location, path)
    if data.startswith(_WORKBOOK_SIGNATURES):
        from treecraft.files.sheet_table import read_sheet  # Its imports are slow.

        return read_sheet(location, data, options)
    if data.startswith(_PARQUET_SIGNATURE):
        from treecraft.files.parquet import read_parquet  # Its imports are slow.

        return read_parquet(location, data)
    reject_binary_format(location, data)
    data, assumed_encoding = convert_to_utf8(location, data, options.encoding)
    if _JSON_START_PATTERN.match(data) or (_JSON_EXTENSION_PATTERN.search(path) and b"{" in data):
        table = read_json(location, data.decode(), options)
    elif ARFF_START_PATTERN.match(data):
        table = read_arff(location, data, options)
    else:
        if options.delimiter is None:
            reject_text_format(location, data)
        table = read_delimited(location, data, options)
    return evolve(table, assumed_encoding=assumed_encoding)


def _read_bytes(location: SourceLocation, path: str) -> bytes:
    """Return the content of `path`, decompressed if it is compressed."""
    try:
        data = sys.stdin.buffer.read() if path == "-" else Path(path).expanduser().read_bytes()
        return decompress(data)
    except (OSError, ValueError, *DECOMPRESSION_ERRORS) as error:
        reason = str(getattr(error, "strerror", None) or error).rstrip(".")
        raise TreecraftError(f"Cannot read {location.name}: {reason}.") from None
