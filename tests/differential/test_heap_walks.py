"""The commands that walk the heap.

The differences that are meant:
- Detail goes on following lines, and revptrs ends with a path from a root.
- Rows of equal size are in the order of their names.
- The objects with which JDK 19 and later plug gaps are not counted. jhsdb calls some int[].
- A StackChunk's size includes its frames.
- --clstats gives true sizes, where jhsdb adds words to bytes. The JDK's own loaders have the
  parents that getParent() gives. They are alive, and so is one whose classes have instances.
- `search heap` also finds compressed references.
JDK 25's revptrs fails with "Corrupted constant pool", and its `search heap` finds nothing here.
"""
import re

import pytest

from harness import cores, exhibits, heaps, retained


@pytest.fixture(scope="module")
def twins(jdk):
    with cores.scratch() as directory, retained.start(jdk, ["-XX:+UseSerialGC"]) as jvm:
        yield exhibits.Twins(jdk, cores.kernel_core(jvm, directory / "core", None))


def first_lines(text):
    return sorted(line for line in text.splitlines() if line and not line.startswith("  "))


def comparable(text, jdk):
    return {name: row for name, row in heaps.histogram(text).items()
            if jdk.major < 19 or not re.search(r"Filler|^int\[\]$|StackChunk", name)}


def test_commands(twins):
    found = retained.objects(twins.core)
    histogram, objects, referrers, holders, locks = twins.compare(
        "jhisto", f"scanoops {found['Link'][5]:#x} {found['Link'][50]:#x}",
        f"revptrs {found['Twice'][0]:#x}", "search heap 0x1122334455667788", "jstack -l" if
        twins.jdk.major >= 25 else "jstack").values()
    assert comparable(histogram[1], twins.jdk) == comparable(histogram[0], twins.jdk) != {}
    assert histogram[1].split("1:")[0] in histogram[0]
    assert objects[1] == objects[0] != ""
    if twins.jdk.major < 25:
        assert first_lines(referrers[1].split("Shortest")[0]) == first_lines(referrers[0])
        assert first_lines(holders[1]) == first_lines(holders[0]) != []
    real, ours = (re.search(r'"locker"(?s:.*?)(Locked ownable.*\n(?:.+\n)+)', text)[1]
                  for text in (locks[0], twins.our_answers("jstack -l")[0]))
    assert ours == real and real.count("    - <") == 3


def test_finalizer_info(twins):
    real, ours = twins.compare_mode("jmap", "--finalizerinfo")
    assert ours == real and "finalization: 3" in real


def test_loader_stats(twins):
    def rows(text):
        text = re.sub(r"(?m)^([^\t\n]+\t\d+\t)\d+", r"\1", text[text.index("class_loader"):])
        text = re.sub(r"[^\t]+\t\w+\t(?=jdk/)|live\t|dead\t|alive=.*", "", text)
        return sorted(text.splitlines())

    real, ours = twins.compare_mode("jmap", "--clstats")
    assert rows(ours) == rows(real)
