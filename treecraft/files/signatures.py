"""Recognition of formats that `read_table` does not read, so that an error can name them."""

import re

from treecraft.errors import TreecraftError
from treecraft.files.options import format_option
from treecraft.files.raw_table import SourceLocation

_PREFIX_LENGTH = 2**14
_ADVICE = "which `read_table` does not read. Save the table as CSV or Parquet."

_BINARY_SYNTAXES = {
    "a PDF document": rb"%PDF-\d",
    "an SQLite database": rb"SQLite format 3\0",
    "a DuckDB database": rb"(?s).{8}DUCK.\0\0",
    "an Access database": rb"\0\x01\0\0Standard (?:Jet|ACE) DB",
    "a Feather or Arrow IPC file": rb"ARROW1\0|FEA1\0|(?s:\xff{4}..\0\0)",
    "an ORC file": rb"ORC[\0-\x08\x11]|ORC\n[\0-\x1f]",
    "an Avro file": rb"Obj\x01",
    "an HDF5 file": rb"\x89HDF",
    "a NetCDF file": rb"CDF[\x01\x02\x05]",
    "an SPSS file": rb"\$FL[23]@\(#\)",
    "a Stata file": rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01\0",
    "a SAS file": rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}",
    "an R data file": rb"RD[XA][23]\n|X\n\0\0\0",
    "a MATLAB file": rb"MATLAB \d\.\d MAT-file",
    "a NumPy file": rb"\x93NUMPY",
    "a Python pickle": rb"\x80[\x02\x03][c\]}(]|\x80[\x04\x05]\x95",
    "a 7z archive": rb"7z\xbc\xaf",
    "a RAR archive": rb"Rar!\x1a",
    "a tar archive": rb"(?s).{257}ustar(?:\0|  \0)",
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a",
}

_NUMBER_SYNTAX = r"[-+]?[\d.]+(?:[eE][-+]?\d+)?"
_YAML_KEY_SYNTAX = r"""["']?\w[\w .-]*["']?:"""
# Each matches at the first line that is neither blank nor a comment.
_TEXT_SYNTAXES = {
    "HTML": r"(?is:<(?:!doctype html|html|head|body|table)\b|<[a-z!].*<table\b)",
    "XML": r"<\?xml|<!--|<!DOCTYPE|<[\w:.-]+(?:\s[^<>]*)?>\s*<[\w:.-]+(?:\s[^<>]*/>|(?s:.*</))",
    "RTF": r"\{\\rtf",
    "LaTeX": r"\\(?:documentclass|begin\{)",
    "SQL": (
        r"(?is:(?=--|/\*|(?:create|insert|drop|begin|pragma|set|use|start|lock|copy)\s)"
        r"(?:.*\n)?(?:create table\s[^;]{1,200}\(|insert into\s[^;]{1,2000}\bvalues\s*\())"
    ),
    "YAML": (
        rf"%YAML|(?:---\n)?(?:- +(?:\{{|{_YAML_KEY_SYNTAX}\s)|-\n +{_YAML_KEY_SYNTAX}|- - "
        rf"|(?:{_YAML_KEY_SYNTAX} .*\n)*+{_YAML_KEY_SYNTAX}\n(?: *-\s| +{_YAML_KEY_SYNTAX})"
        rf"|(?:{_YAML_KEY_SYNTAX} [^\t\n,;]*(?:\[.*\])?(?:\n+|\Z)){{2,}}+\Z)"
    ),
    "TOML or INI": r"\[\[?[\w .-]+\]\]?\n+[\w.-]+ *=",
    "JSON that is not a list of objects": r'\[\s*(?:\[|\]\s*\Z|(?:"[^"]*"|[-\d.]+)\s*[,\]])',
    "a list of Python dictionaries": r"\[?\s*\{'[^']*':",
    "LIBSVM": (
        rf"{_NUMBER_SYNTAX}(?:,\d+)*(?:[ \t]+(?:qid|[1-9]\d*|0):{_NUMBER_SYNTAX})++"
        r"(?: *(?:#|\n|\Z)| *\S*\Z)"
    ),
    "a log of key=value pairs": r"\w+=[^\s,;]+(?: \w+=\S+)+\n\w+=",
    "Matrix Market": r"%%MatrixMarket",
    "a Newick tree": r"\([^;\n]*,[^;\n]*\)[^;,\n]*;\s*\Z|#NEXUS",
    "FASTA": r">\S.*\n[A-Z*-]{10,}\n",
    "a table drawn with box characters": r"(?:.*\n)?[┌┏╭╔╒][─━═]",
    "a Git LFS pointer": r"version https://git-lfs",
}
_LEADING_COMMENTS_PATTERN = re.compile(r"\A(?:\s|#(?!NEXUS).*)*+")


def reject_binary_format(location: SourceLocation, data: bytes) -> None:
    """Raise if `data` starts with the signature of an unsupported binary format."""
    for description, syntax in _BINARY_SYNTAXES.items():
        if re.match(syntax, data):
            raise TreecraftError(f"{location.name} is {description}, {_ADVICE}")


def reject_text_format(location: SourceLocation, data: bytes) -> None:
    """Raise if the UTF-8 text `data` starts as an unsupported format does."""
    text = _LEADING_COMMENTS_PATTERN.sub("", data[:_PREFIX_LENGTH].decode(errors="ignore"))
    for description, syntax in _TEXT_SYNTAXES.items():
        if re.match(syntax, text):
            raise TreecraftError(
                f"{location.name} looks like {description}, {_ADVICE} If it is delimited text, "
                f"specify the delimiter, as in {format_option('delimiter', ',')}."
            )
