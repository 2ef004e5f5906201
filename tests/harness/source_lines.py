"""eu-addr2line as the oracle for the files, lines and inlined calls of native frames."""
import re
from pathlib import Path
from typing import NamedTuple, Optional

from harness import binaries
from harness.debugger import Json


class Place(NamedTuple):
    file: Optional[str]
    line: Optional[int]
    inlined: bool


def callers_in(thread: Json, module: str) -> dict[int, list[Json]]:
    """The frames at each return address in a module, by its offset, innermost first."""
    found, calls = {}, []
    for frame in thread["frames"]:
        calls.append(frame)
        if not frame.get("inlined"):
            if frame.get("module") == module and calls[0] is not thread["frames"][0]:
                found[int(frame["module_offset"], 16)] = calls
            calls = []
    return found


def places_of(frames: list[Json]) -> list[Place]:
    return [Place(each.get("file"), each.get("line"), "inlined" in each) for each in frames]


def expected_places(debug_file: Path, return_offsets: list[int]) -> dict[int, list[Place]]:
    text = binaries.tool("eu-addr2line", "--addresses", "--inlines", "--basenames", "-e",
                         debug_file, *(hex(offset - 1) for offset in return_offsets))
    expected = {}
    for offset, answer in zip(return_offsets, re.split(r"(?m)^0x\w+\n", text)[1:], strict=True):
        rows = re.findall(r"(?m)^([^:\n]+):(\d+)", answer)
        expected[offset] = [Place(Path(file).name, int(line), depth < len(rows))
                            for depth, (file, line) in enumerate(rows, 1)]
    return expected


def assert_equal_addr2line(callers: dict[int, list[Json]], debug_file: Path) -> None:
    assert callers
    assert {offset: places_of(frames) for offset, frames in callers.items()} == \
        expected_places(debug_file, list(callers))
