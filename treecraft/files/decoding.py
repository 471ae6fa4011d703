"""Conversion of a text file to UTF-8 with line feeds as line ends."""

import codecs
import re
import warnings
from itertools import islice

from treecraft.errors import TreecraftError, TreecraftWarning
from treecraft.files.options import format_option
from treecraft.files.raw_table import SourceLocation

_WESTERN_ENCODING = "cp1252"
_UNICODE_ENCODINGS = ("utf-16", "utf-32")  # chardet recognizes these by their byte order mark.
# Many Western tables score slightly higher in these, so they need a margin and several words.
_OTHER_LATIN_ENCODINGS = ("cp1250", "cp1254", "cp1257")
_MIN_RATIO_TO_WESTERN_CONFIDENCE = 1.4
_MIN_CHANGED_WORD_COUNT = 3
_ACCENTED_WORD_PATTERN = re.compile(rb"[A-Za-z]{0,2}[\x80-\xff]+[A-Za-z]{0,2}")
_NON_LATIN_ENCODINGS = (
    *("cp1251", "cp1253", "cp1255", "cp1256", "cp874"),
    *("cp932", "cp949", "gb18030", "big5hkscs"),
)
# chardet's confidence is low for any table, and a French column of "10 à 20" scores 0.29 as cp1251.
# So a low confidence counts only if entire words are non-ASCII, which Western words seldom are.
_MIN_CONFIDENCE = 0.35
_MIN_CONFIDENCE_FOR_NON_ASCII_WORDS = 0.04
_MAX_WESTERN_DISTINCT_BYTES_PER_RUN = 2.5
_MAX_SAMPLED_RUN_COUNT = 1000
_NON_ASCII_RUN_PATTERN = re.compile(rb"[\x80-\xff]+")
# chardet trusts a declaration such as <meta charset=...>, which in a table is only a cell's text.
# It also takes the symbols in "£5", "5 m³" and "¾" for the cp1250 letters that have the same bytes.
_MISLEADING_PATTERN = re.compile(
    rb"[<#\xa3\xa5\xb3\xbc-\xbe](?:(?<=[<#])|(?:(?<![@-\xff].)|(?<=m\xb3))(?![@-\xff]))"
)
_READ_TABLE_CALLER_STACK_LEVEL = 4

_MIN_UTF8_CHARACTER_COUNT = 2
_BINARY_PATTERN = re.compile(rb"\0.\0|[\x01-\x08]")
_BINARY_PREFIX_LENGTH = 16
_DOS_END_OF_FILE = b"\x1a"
_LINE_ENDS = (b"\r\r\n", b"\r\n", b"\r")


def convert_to_utf8(
    location: SourceLocation, data: bytes, encoding: str | None
) -> tuple[bytes, str]:
    """Return `data` as UTF-8, and its assumed encoding, which is "" if it is Unicode or given."""
    assumed_encoding = ""
    if encoding is not None:
        data = _transcode(location, data, encoding)
    elif not _is_valid_utf8(data):
        encoding = _detect_encoding(location, data)
        if encoding not in _UNICODE_ENCODINGS:
            _validate_not_damaged_utf8(location, data)
            assumed_encoding = encoding
        try:
            data = data.decode(encoding).encode()
        except UnicodeDecodeError:
            raise _build_unknown_format_error(location) from None
    if _BINARY_PATTERN.search(data, 0, _BINARY_PREFIX_LENGTH):
        raise _build_unknown_format_error(location)
    if assumed_encoding:
        warnings.warn(
            f"{location.name} is not Unicode, and is decoded as {assumed_encoding}. If that is "
            f"wrong, specify the encoding, as in {format_option('encoding', 'cp1250')}.",
            TreecraftWarning,
            stacklevel=_READ_TABLE_CALLER_STACK_LEVEL,
        )
    data = data.removeprefix(codecs.BOM_UTF8).removesuffix(_DOS_END_OF_FILE)
    return _normalize_line_ends(data), assumed_encoding


def _is_valid_utf8(data: bytes) -> bool:
    try:
        return data.isascii() or bool(data.decode())
    except UnicodeDecodeError:
        return False


def _detect_encoding(location: SourceLocation, data: bytes) -> str:
    """Return the encoding that chardet detects with enough confidence, or else the Western one."""
    confidences = _score_encodings(_MISLEADING_PATTERN.sub(b" ", data))
    encoding, confidence = next(iter(confidences.items()))
    if encoding in _OTHER_LATIN_ENCODINGS:
        is_distinct = _is_distinct_from_western(data, encoding, confidences)
        return encoding if is_distinct else _WESTERN_ENCODING
    if encoding not in _NON_LATIN_ENCODINGS or confidence >= _MIN_CONFIDENCE:
        return encoding
    runs = {run[0] for run in islice(_NON_ASCII_RUN_PATTERN.finditer(data), _MAX_SAMPLED_RUN_COUNT)}
    # Distinct bytes are counted, so that a price level such as "€€€" is not taken for a word.
    if sum(len(set(run)) for run in runs) <= _MAX_WESTERN_DISTINCT_BYTES_PER_RUN * len(runs):
        return _WESTERN_ENCODING
    if confidence >= _MIN_CONFIDENCE_FOR_NON_ASCII_WORDS:
        return encoding
    if len(runs) == 1:  # One such run can be Western, as in "ÀÉÎ".
        return _WESTERN_ENCODING
    raise TreecraftError(
        f"{location.name} is not UTF-8, and has too little text to detect its encoding. Save it as "
        f"UTF-8, or specify the encoding, as in {format_option('encoding', encoding)}."
    )


def _score_encodings(data: bytes) -> dict[str, float]:
    """Return chardet's confidence in each encoding in which `data` is valid, highest first."""
    import chardet  # Importing it and loading its models takes longer than reading a small file.

    results = chardet.detect_all(
        data,
        ignore_threshold=True,
        max_bytes=len(data),
        compat_names=False,
        include_encodings=(
            *_UNICODE_ENCODINGS,
            _WESTERN_ENCODING,
            *_OTHER_LATIN_ENCODINGS,
            *_NON_LATIN_ENCODINGS,
        ),
    )
    return {result["encoding"] or _WESTERN_ENCODING: result["confidence"] for result in results}


def _is_distinct_from_western(data: bytes, encoding: str, confidences: dict[str, float]) -> bool:
    """Return whether `encoding` scores clearly higher, and changes the letters of several words."""
    western_confidence = confidences.get(_WESTERN_ENCODING, 0)
    if confidences[encoding] < _MIN_RATIO_TO_WESTERN_CONFIDENCE * western_confidence:
        return False
    words = set(_ACCENTED_WORD_PATTERN.findall(data))
    changed_count = sum(
        word.decode(encoding, "replace") != word.decode(_WESTERN_ENCODING, "replace")
        for word in words
    )
    return changed_count >= _MIN_CHANGED_WORD_COUNT or not western_confidence


def _validate_not_damaged_utf8(location: SourceLocation, data: bytes) -> None:
    """Raise if `data` has more valid multi-byte UTF-8 characters than invalid sequences."""
    text = _normalize_line_ends(data).decode(errors="replace")
    invalid_count = text.count("\N{REPLACEMENT CHARACTER}")
    valid_count = len(text) - len(text.encode("ascii", "ignore")) - invalid_count
    if valid_count >= _MIN_UTF8_CHARACTER_COUNT and valid_count > invalid_count:
        raise location.build_error(
            text.count("\n", 0, text.index("\N{REPLACEMENT CHARACTER}")) + 1,
            "the file is mostly UTF-8, but this line is not. Save the file as UTF-8, or specify "
            f"its encoding, as in {format_option('encoding', _WESTERN_ENCODING)}.",
        )


def _transcode(location: SourceLocation, data: bytes, encoding: str) -> bytes:
    """Return `data`, which the user specified to be in `encoding`, as UTF-8."""
    try:
        return data.decode(encoding).encode(errors="backslashreplace")
    except LookupError:
        raise TreecraftError(
            f"There is no encoding {encoding!r}. Specify a Python codec, as in "
            f"{format_option('encoding', _WESTERN_ENCODING)}."
        ) from None
    except UnicodeDecodeError as error:
        valid_prefix = data[: error.start].decode(encoding, "replace").encode(errors="replace")
        raise location.build_error(
            _normalize_line_ends(valid_prefix).count(b"\n") + 1,
            f"this is not {encoding} text. Specify a different `encoding` (--encoding).",
        ) from None


def _normalize_line_ends(data: bytes) -> bytes:
    for line_end in _LINE_ENDS:
        if b"\r" not in data:
            break
        data = data.replace(line_end, b"\n")
    return data


def _build_unknown_format_error(location: SourceLocation) -> TreecraftError:
    return TreecraftError(
        f"{location.name} is not a table in a known format and encoding. If it is text, specify "
        f"the encoding, as in {format_option('encoding', 'cp932')}."
    )
