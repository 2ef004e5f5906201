"""universe, g1regiondetails, pmap and jmap.

The differences that are meant:
- Megabytes keep their fraction, which jhsdb 25 drops, and an empty space is 0.0% used, not NaN%.
- An answer ends with a newline.
- pmap is in the order of addresses, with each file's real path and its true end.
JDK 17 also has older forms of pmap, of Serial's universe, and of some lines of jmap --heap.
"""
import os
import re

import pytest

from harness import cores, exhibits

COLLECTORS = ["G1", "Serial", "Parallel", "Shenandoah", "Z", "Epsilon"]


@pytest.fixture(scope="module", params=COLLECTORS)
def collected(request, jdk):
    flags = ["-XX:+UnlockExperimentalVMOptions", f"-XX:+Use{request.param}GC", "-Xmx64m"]
    with cores.scratch() as directory, exhibits.start(jdk, flags) as jvm:
        yield exhibits.Twins(jdk, cores.kernel_core(jvm, directory / "core", None))


def normalised(text, jdk):
    text = text.replace("NaN", "0.0")
    if jdk.major >= 25:
        return re.sub(r"\((\d+)\.\d+MB\)", r"(\1.0MB)", text).rstrip("\n")
    # Its doubles may have a digit more than they need.
    text = re.sub(r"\d+\.\d+(?=MB|% | used)", lambda number: repr(float(number[0])), text)
    text = re.sub(r"= \d+ (MB|\(\S+E13MB\))", "= unlimited", text)
    text = re.sub(r"Gen \d: |Invocations: \d+|SerialHeap:|^(Young|Old) Generation: ", "", text,
                  flags=re.M)
    text = re.sub(r"   (ShenandoahRegionSize|region size) .*\n", "", text)
    return [line.split() for line in text.splitlines() if line.strip()]


def test_commands(collected):
    for real, ours in collected.compare("universe", "g1regiondetails").values():
        assert normalised(ours, collected.jdk) == normalised(real, collected.jdk)


def test_heap_summary(collected):
    real, ours = collected.compare_mode("jmap", "--heap")
    assert normalised(ours, collected.jdk) == normalised(real, collected.jdk)


def test_memory_map(twins):
    def rows(text):
        found = re.findall(r"^(0x\w+)\S*\t(\d+)K\t(.*)$", text, re.M)
        return sorted((int(begin, 16), os.path.realpath(path), int(size))
                      for begin, size, path in found)

    real, ours = twins.compare_mode("jmap")
    assert ours.splitlines()[:4] == real.splitlines()[:4]
    assert len(ours.splitlines()) == len(real.splitlines())
    assert twins.our_answers("pmap") == [ours.split("\n", 4)[4]]
    assert [row[:2] for row in rows(ours)] == [row[:2] for row in rows(real)] != []
    for (_, _, our_size), (_, _, real_size) in zip(rows(ours), rows(real)):
        assert real_size - our_size in (0, 4)  # it rounds up twice
