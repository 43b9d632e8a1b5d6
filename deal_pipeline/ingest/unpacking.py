"""The file inside a .gz or a .zip."""

import gzip
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from io import BufferedIOBase
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO

from deal_pipeline.errors import PipelineError
from deal_pipeline.ingest import limits

PACKED_SUFFIXES = (".gz", ".zip")
CHUNK_BYTES = 2**20
MEMBERS_NAMED = 3


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """The file itself, or a temporary copy of the one packed in it, with that one's suffix."""
    if path.suffix.lower() not in PACKED_SUFFIXES:
        yield path
        return
    with ExitStack() as stack:
        content: IO[bytes] | BufferedIOBase
        if path.suffix.lower() == ".gz":
            name = path.stem
            content = stack.enter_context(gzip.open(path))
        else:
            archive = stack.enter_context(zipfile.ZipFile(path))
            name = _only_member(archive)
            content = stack.enter_context(archive.open(name))
        # The name in an archive may point anywhere, so only its suffix is kept.
        suffix = PurePosixPath(name).suffix
        copy = Path(stack.enter_context(TemporaryDirectory())) / f"content{suffix if suffix[1:].isalnum() else '.txt'}"
        with copy.open("wb") as file:
            while chunk := content.read(CHUNK_BYTES):
                file.write(chunk)
                limits.refuse_past(file.tell() // 10**6, limits.MAX_FILE_MB, "MB or more unpacked")
        yield copy


def _only_member(archive: zipfile.ZipFile) -> str:
    """The name of an archive's one file, apart from the hidden ones that macOS adds."""
    members = [each for each in archive.infolist() if not each.is_dir()]
    members = [each for each in members if not PurePosixPath(each.filename).name.startswith(".")]
    if len(members) != 1:
        names = ", ".join(each.filename for each in members[:MEMBERS_NAMED])
        raise PipelineError(f"it holds {len(members):,} files ({names}), and not one. Unzip it into the table's folder")
    if members[0].flag_bits & 1:
        raise PipelineError("it has a password. Unzip it into the table's folder")
    return members[0].filename
