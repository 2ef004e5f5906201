"""`memory`, and what the kernel and Native Memory Tracking say of the same process."""
import array
import collections
import os
import re
from pathlib import Path

from harness import debugger, procfs
from harness.debugger import Json, Target
from harness.jvm import Jvm

KIB = 1 << 10
MIB = 1 << 20
PAGE = os.sysconf("SC_PAGE_SIZE")
KINDS = ["java_heap", "metaspace", "code_cache", "thread_stacks", "gc", "malloc_used",
         "malloc_free", "mapped_files", "other_mmap", "unexplained"]
PART_OF_CATEGORY = {"Java Heap": "java_heap", "Code": "code_cache", "GC": "gc",
                    "Unknown": "gc",  # the bitmaps of CMS in JDK 8
                    "Class": "metaspace", "Metaspace": "metaspace",
                    "Shared class space": "metaspace"}


def report(target: Target, *options: object) -> Json:
    """Checks that the parts add up."""
    (found,) = debugger.json_lines(
        debugger.run("memory", *target.target, "--format", "json", *options).stdout)
    assert [each["kind"] for each in found["parts"]] == KINDS
    assert sum(each["resident"] for each in found["parts"]) == found["resident"]
    return found


def part(found: Json, kind: str) -> Json:
    result: Json = found["parts"][KINDS.index(kind)]
    return result


def rows(found: Json, kind: str) -> dict[str, Json]:
    return {row["name"]: row for row in part(found, kind)["rows"]}


def unattributed(found: Json) -> int:
    return sum(part(found, kind)["resident"] for kind in ("other_mmap", "unexplained"))


def kernel_total(pid: int, key: str = "Rss") -> int:
    sizes = re.findall(rf"^{key}: +(\d+) kB", Path(f"/proc/{pid}/smaps").read_text(), re.M)
    return sum(map(int, sizes)) * KIB


def present_bytes(pid: int, begin: int, end: int) -> int:
    """Without the kernel's page of zeros, which is neither a file's nor exclusive."""
    with open(f"/proc/{pid}/pagemap", "rb", buffering=0) as file:
        file.seek(begin // PAGE * 8)
        entries = array.array("Q", file.read((end - begin + PAGE - 1) // PAGE * 8))
    return PAGE * sum(count for flags, count in collections.Counter(entries.tobytes()[7::8]).items()
                      if flags & 0x80 and flags & 0x21)


def tracked_ranges(jvm: Jvm) -> dict[str, list[tuple[int, int]]]:
    """What the VM has reserved for each part. It needs -XX:NativeMemoryTracking=detail."""
    ranges = collections.defaultdict(list)
    for begin, end, category in re.findall(
            r"^\[(0x\w+) - (0x\w+)\] reserved (?:and committed )?\w+ for (.*?)(?: from)? *$",
            jvm.jcmd("VM.native_memory", "detail"), re.M):
        if category in PART_OF_CATEGORY:
            ranges[PART_OF_CATEGORY[category]].append((int(begin, 16), int(end, 16)))
    # JDK 11 does not track ZGC's mark stacks, which have a fixed place (zGlobals.hpp).
    ranges["gc"] += [(each.begin, each.end) for each in procfs.mappings(jvm.pid)
                     if each.begin == 0x150000000000 and not each.path]
    return ranges
