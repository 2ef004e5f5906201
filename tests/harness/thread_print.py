"""`jcmd Thread.print` as the oracle for Java threads and frames."""
import os
import re
from dataclasses import dataclass, field
from typing import NamedTuple, Optional

from harness import debugger, stacks
from harness.debugger import Json
from harness.jvm import Jvm
from harness.waiting import wait_until

HEADER = re.compile(r'"(?P<name>.*)" (?:#(?P<id>\d+) )?.*tid=(?P<tid>\w+) nid=(?P<nid>\w+)')
FRAME = re.compile(r"\tat (?P<name>[^(]+)\((?:.*/)?(?P<file>[^:]*)(?::(?P<line>\d+))?\)")


class Frame(NamedTuple):
    name: str
    source: Optional[str]  # "File.java:12"


@dataclass
class Thread:
    name: str
    nid: int
    address: int
    java_id: Optional[int]
    daemon: bool
    priority: Optional[int]
    state: Optional[str] = None
    state_detail: Optional[str] = None
    frames: list[Frame] = field(default_factory=list)
    monitors: list[int] = field(default_factory=list)


def _frame(name: str, file: Optional[str], line: object) -> Frame:
    return Frame(name, f"{file}:{line}" if line else None)


def frames_of(thread: Json) -> list[Frame]:
    """Our Java frames, in the oracle's form."""
    return [_frame(frame["name"], frame.get("file"), frame.get("line"))
            for frame in stacks.java_frames(thread)]


def repeatable_frames_of(thread: Json) -> list[Frame]:
    """Without those of lambda classes, whose names differ from run to run."""
    return [frame for frame in frames_of(thread) if "$$Lambda" not in frame.name]


def _parse_thread(lines: list[str], header: "re.Match[str]") -> Thread:
    priority = re.search(r" prio=(\d+)", lines[0])
    thread = Thread(header["name"], int(header["nid"], 0), int(header["tid"], 16),
                    int(header["id"]) if header["id"] else None, " daemon " in lines[0],
                    int(priority[1]) if priority else None)
    for line in lines[1:]:
        if frame := FRAME.fullmatch(line):
            thread.frames.append(_frame(frame["name"], frame["file"], frame["line"]))
        elif state := re.search(r"Thread\.State: (\w+)(?: \((.*)\))?", line):
            thread.state, thread.state_detail = state.groups()
        elif monitor := re.search(r"- locked <(0x\w+)>", line):
            thread.monitors.append(int(monitor[1], 16))
        else:
            assert not line.startswith("\tat "), line
    return thread


def read(jvm: Jvm) -> dict[str, Thread]:
    parts = (text.split("\n") for text in re.split(r'\n(?=")', jvm.jcmd("Thread.print")))
    threads = [_parse_thread(lines, header) for lines in parts
               if (header := HEADER.match(lines[0]))]
    return {thread.name: thread for thread in threads}


def paragraphs(text: str) -> dict[str, list[str]]:
    """The lines of each thread, by its name, without the times that they hold."""
    timeless = re.sub(r"cpu=\S+ elapsed=\S+ ", "", text)
    timeless = timeless.replace(")\t", ")\n\t")  # JDK 17 ends no line for an eliminated lock
    # We print the nice value that every thread inherits from the tests, and HotSpot prints 0.
    timeless = timeless.replace(f" os_prio={os.nice(0)} ", " os_prio=0 ")
    return {part.split('"')[1]: part.split("\n") for part in re.split(r'\n\n|\n(?=")', timeless)
            if re.match(r'".*" .*tid=', part)}


def read_with_dump(jvm: Jvm) -> tuple[dict[str, Thread], Json]:
    """Both views of one scene: our dump, taken between two readings that agree."""
    def scene(threads: dict[str, Thread]) -> object:
        return [(each.name, each.state, each.frames) for each in threads.values() if each.frames]

    def attempt() -> Optional[tuple[dict[str, Thread], Json]]:
        before, dump, after = read(jvm), debugger.dump(jvm), read(jvm)
        if scene(before) != scene(after):
            return None
        # Idle compiler threads come and go.
        return {name: thread for name, thread in before.items()
                if name in after and after[name].nid == thread.nid}, dump

    return wait_until(attempt, "the JVM stands still")


def assert_stacks_agree(jvm: Jvm) -> Json:
    """Every thread with Java frames is complete, and has those of jcmd. Returns our dump."""
    oracle, dump = read_with_dump(jvm)
    assert oracle["main"].frames
    for name, expected in oracle.items():
        if expected.frames:
            thread = stacks.thread_named(dump, name)
            stacks.assert_complete(thread)
            assert frames_of(thread) == expected.frames, name
    return dump
