"""HotSpot's crash report as the oracle for a crash core."""
import re
from typing import NamedTuple


class Report(NamedTuple):
    signal: str
    pc: int
    address: int
    nid: int
    java_thread: int
    frame_type: str  # of the faulting frame: "C", "V" for libjvm, "J" for compiled, ...
    module_offset: int  # of the faulting pc, or 0 outside a library
    java_names: list[str]  # innermost first, without inlined frames; it may stop early


def _java_names(text: str, heading: str) -> list[str]:
    section = text.partition(f"\n{heading} frames:")[2].partition("\n\n")[0]
    return re.findall(r"^[Jj] +(?:\d+%? +(?:[Cc][12] +)?)?([^ (]+)\(",
                      section.partition("\nJava frames:")[0], re.MULTILINE)


def parse(text: str) -> Report:
    def field(pattern: str) -> str:
        match = re.search(pattern, text)
        assert match, f"no {pattern} in:\n{text[:4000]}"
        return match[1]

    frame = field(r"# Problematic frame:\n# (.*)")
    offset = re.search(r"\[.*\+(0x\w+)\]", frame)
    return Report(signal=field(r"# +(SIG\w+) \("),
                  pc=int(field(r" at pc=(0x\w+)"), 16),
                  address=int(field(r"si_addr: (0x\w+)"), 16),
                  nid=int(field(r"Current thread .* id=(\d+)")),
                  java_thread=int(field(r"Current thread \((0x\w+)\)"), 16),
                  frame_type=frame[:1],
                  module_offset=int(offset[1], 16) if offset else 0,
                  java_names=_java_names(text, "Java") or _java_names(text, "Native"))
