"""Copies of a JDK, which a test may damage."""
import contextlib
import shutil
import tempfile
from pathlib import Path
from typing import Iterator

from harness import binaries
from harness.jdks import Jdk

NOT_NEEDED = ["jmods", "src.zip", "ct.sym", "classes_*.jsa", "docs", "demo", "man", "legal"]


def copy(jdk: Jdk, home: Path) -> Jdk:
    """Links are followed, so that nothing in the copy leads back to the original."""
    def left_out(directory: str, names: list[str]) -> set[str]:
        dangling = {name for name in names if not Path(directory, name).exists()}
        return dangling | shutil.ignore_patterns(*NOT_NEEDED)(directory, names)

    shutil.copytree(jdk.home, home, ignore=left_out)
    return Jdk(home, jdk.version)


@contextlib.contextmanager
def temporary(jdk: Jdk, name: str = "jdk") -> Iterator[Jdk]:
    """A copy is too large to leave among the directories that pytest keeps."""
    with tempfile.TemporaryDirectory(prefix="jhsdb-c-test-") as directory:
        yield copy(jdk, Path(directory, name))


def libjvm(jdk: Jdk) -> Path:
    return next(jdk.home.glob("**/server/libjvm.so"))


def strip_libjvm(copy: Jdk) -> None:
    path = libjvm(copy)
    binaries.strip(path)
    if ".note.gnu.build-id" in binaries.sections(path):
        binaries.change_build_id(path)  # else an installed debug package would match
    assert ".symtab" not in binaries.sections(path)
