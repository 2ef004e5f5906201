"""The files from which perf names generated code."""
import contextlib
from pathlib import Path
from typing import Iterator, NamedTuple


class Entry(NamedTuple):
    begin: int
    end: int
    name: str


def parse(text: str) -> list[Entry]:
    fields = (line.split(" ", 2) for line in text.splitlines())
    return sorted(Entry(int(begin, 16), int(begin, 16) + int(size, 16), name)
                  for begin, size, name in fields)


@contextlib.contextmanager
def usual_path(pid: int) -> Iterator[Path]:
    """The file is removed at the end of the block."""
    path = Path(f"/tmp/perf-{pid}.map")
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)
