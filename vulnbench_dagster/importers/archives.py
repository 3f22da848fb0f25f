"""Fortify's FPR, the one report that comes as a ZIP archive. Nothing is unpacked to the disk."""

import zlib
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from vulnbench_dagster.core.errors import BadInput
from vulnbench_dagster.importers.base import Document
from vulnbench_dagster.plumbing.files import MAX_INPUT_BYTES

MAX_UNPACKED_BYTES = 500_000_000
SCAN = "audit.fvdl"
AUDIT = "audit.xml"


def is_archive(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(4) in (b"PK\3\4", b"PK\5\6")
    except OSError:  # reading it as text says why
        return False


def unpacked(path: Path) -> Document:
    if path.stat().st_size > MAX_INPUT_BYTES:
        raise BadInput(f"{path} is larger than the limit of 1 GB.")
    try:
        with ZipFile(path) as archive:
            members = {each.filename: each for each in archive.infolist() if each.filename in (SCAN, AUDIT)}
            if sum(each.file_size for each in members.values()) > MAX_UNPACKED_BYTES:
                raise BadInput(f"{path} unpacks to more than the limit of 500 MB.")
            # With a size given, a member that is larger than it says is not inflated whole.
            texts = {
                name: archive.open(each).read(each.file_size + 1).decode("utf-8-sig")
                for name, each in members.items()
            }
    except (BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise BadInput(f"{path} is an archive that cannot be read, or is cut off: {error}.") from error
    if SCAN not in texts:
        raise BadInput(f"{path} is an archive with no {SCAN}, so no Fortify FPR. Unpack the report first.")
    return Document(str(path), texts.pop(SCAN), texts)
