"""The text of `jcmd VM.native_memory`, which `memory --nmt` also prints."""
import re
from typing import NamedTuple

# jcmd allocates in these while it makes its report, and the VM frees idle chunks on a timer.
PERTURBED = ("Internal", "Serviceability", "Native Memory Tracking", "Arena Chunk", "Thread")

_FRAME = r"\[(0x\w{16})\](.*?)(?=\[0x|\n)"  # JDK 24 puts some stacks on one line
_RANGE = r"\[(0x\w{16}) - (0x\w{16})\]"

Stack = tuple[int, ...]


class Region(NamedTuple):
    heading: str
    stack: Stack
    committed: tuple[range, ...]  # with neighbours joined


def summary(text: str) -> str:
    return text.partition("Virtual memory map:\n")[0]


def categories(text: str) -> dict[str, str]:
    """The lines of each, exactly as they are. The lines before the first are under "Total"."""
    head, *blocks = re.split(r"(?m)^(?=- )", summary(text))
    return {"Total": head} | {block[1:block.index(" (")].strip(): block for block in blocks}


def wording(block: str) -> str:
    """Without the figures, and without what depends on whether a figure is at its peak."""
    return re.sub(r"\d+", "0", re.sub(r"\((at peak|peak=\d+KB #\d+)\)", "(peak)", block))


def figure(block: str, before: str) -> int:
    found = re.search(re.escape(before) + r"(\d+)", block)
    assert found, f"no figure after {before!r} in {block}"
    return int(found[1])


def frames(text: str) -> dict[int, str]:
    """What follows each pc that is not inlined."""
    return {int(pc, 16): rest for pc, rest in re.findall(_FRAME, text)
            if not rest.endswith(" inlined")}


def _stack(text: str) -> Stack:
    return tuple(int(pc, 16) for pc, rest in re.findall(_FRAME, text)
                 if not rest.endswith(" inlined"))


def sites(text: str) -> list[tuple[Stack, str]]:
    details = text.partition("Details:\n")[2]
    return [(_stack(block), block.rpartition("\n")[2].strip()) for block in details.split("\n\n")
            if block.endswith(")") and "omitted" not in block]


def _joined(ranges: list[tuple[str, str]]) -> tuple[range, ...]:
    joined: list[range] = []
    for begin, end in sorted((int(begin, 16), int(end, 16)) for begin, end in ranges):
        joined.append(range(joined.pop().start if joined and joined[-1].stop == begin else begin,
                            end))
    return tuple(joined)


def regions(text: str) -> list[Region]:
    """Those of the map, and then those of memory files."""
    found = []
    body = text.partition("Virtual memory map:\n")[2].partition("Details:\n")[0]
    for block in re.split(rf"(?m)^(?={_RANGE.replace('(', '(?:')})", body)[1:]:
        heading = block.partition("\n")[0]
        whole = heading if "and committed" in heading else ""
        found.append(Region(heading, _stack(re.split(r"\n\s+\[0x\w+ - ", block)[0] + "\n"),
                            _joined(re.findall(_RANGE, whole or block.partition("\n")[2]))))
    return found
