import bz2
import gzip
import io
import lzma
from zipfile import ZipFile

import pyarrow as pa
import pytest

from treecraft import TreecraftError

CSV_BYTES = b"a,b\n1,2\n"


def build_archive(data, names=("data/t.csv", "__MACOSX/data/._t.csv")):
    stream = io.BytesIO()
    with ZipFile(stream, "w") as archive:
        for name in names:
            archive.writestr(name, data)
    return stream.getvalue()


def compress_zstandard(data):
    return pa.compress(data, "zstd", asbytes=True)


COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress, compress_zstandard, build_archive]


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_read_table_detects_compression_from_content(read_content, compress):
    assert read_content(compress(CSV_BYTES)).cells("b") == ["2"]


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_read_table_raises_for_truncated_compressed_file(read_content, compress):
    with pytest.raises(TreecraftError, match="Cannot read"):
        read_content(compress(CSV_BYTES)[:-6])


def test_read_table_raises_for_archive_of_several_files(read_content):
    with pytest.raises(TreecraftError, match=r"zip archive of 2 files.*train\.csv.*Extract"):
        read_content(build_archive(CSV_BYTES, ["train.csv", "test.csv"]))
