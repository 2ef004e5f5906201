"""Whatever a core's pages hold: no crash, hang, sanitizer report, runaway memory or bad JSON."""
import os
import random
import re
import struct
import subprocess
from typing import NamedTuple

import pytest

from harness import apps, cores, debugger, retained, stacks
from harness.core_layout import HEADER_SIZE, PAGE, CoreLayout, overwrite
from harness.effort import scaled
from harness.waiting import TIMEOUT

SEED = os.environ.get("JHSDB_SEED", "1")
PAGES_PER_REGION = scaled(8)
# Several times what the whole core takes under the sanitizers.
MAX_RSS_KB = 500_000


def zeros(rng, address, page):
    return bytes(PAGE)


def random_bytes(rng, address, page):
    return rng.randbytes(PAGE)


def flipped_bits(rng, address, page):
    damaged = bytearray(page)
    for bit in rng.sample(range(8 * PAGE), rng.choice([16, 64, 256])):
        damaged[bit // 8] ^= 1 << bit % 8
    return bytes(damaged)


def replace_some_words(rng, page, replacement):
    """The rest stay, so that the checks before a damaged field still pass."""
    share = rng.choice([0.05, 0.3, 1])
    words = struct.unpack(f"<{PAGE // 8}Q", page)
    return struct.pack(f"<{len(words)}Q", *(replacement(8 * i, words) if rng.random() < share
                                            else word for i, word in enumerate(words)))


def self_pointers(rng, address, page):
    return replace_some_words(rng, page, lambda offset, _: address + offset)


def swapped_words(rng, address, page):
    return replace_some_words(rng, page, lambda _, words: rng.choice(words))


def extreme_numbers(rng, address, page):
    extremes = [2**64 - 1, 2**63, 2**63 - 1, 0x7fffffff7fffffff, 0x8000000080000000, 2**31 - 1, 1]
    return replace_some_words(rng, page, lambda *_: rng.choice(extremes))


DAMAGES = [zeros, random_bytes, flipped_bits, self_pointers, swapped_words, extreme_numbers]


class Victim(NamedTuple):
    core: cores.Core
    layout: CoreLayout
    script: list[str]
    intact_output: str
    regions: dict[str, list[int]]  # addresses on whose pages the output probably depends


def run_script(core, script):
    """Checks everything that must hold for any input, and returns the output."""
    usage = core.path.with_name("usage")
    command = debugger.command_line("attach", *core.target,
                                    *(word for line in script for word in ("-c", line)))
    result = subprocess.run(["/usr/bin/time", "--quiet", "-f", "%M", "-o", usage,
                             "timeout", str(TIMEOUT), *command], stdin=subprocess.DEVNULL,
                            capture_output=True, encoding="utf-8", env=debugger.environment())
    assert result.returncode in (0, 1), f"status {result.returncode}:\n{result.stderr}"
    assert result.returncode == 0 or result.stderr
    assert int(usage.read_text()) < MAX_RSS_KB
    if result.returncode == 0 or result.stdout.startswith("{"):
        (dump,) = debugger.json_lines(result.stdout.partition("\n")[0])
        for thread in dump["threads"]:
            assert thread["complete"] or thread["stop_detail"], stacks.describe(thread)
    return f"{result.stdout}{result.stderr}"


def pointees(layout, addresses, word_count):
    return [word for address in addresses for word in layout.words(address, word_count)
            if layout.offset_of(word) is not None]


def holders(layout, values):
    """The addresses of the words that hold one of these values."""
    pattern = re.compile(b"|".join(re.escape(struct.pack("<Q", value)) for value in values))
    return [each.address + match.start() for each in layout.loads
            for match in pattern.finditer(layout.bytes_at(each.offset, each.file_size))]


def find_regions(core, layout, dump):
    def numbers(pattern, text):
        return sorted({int(each, 16) for each in re.findall(pattern, text)})

    jstack = debugger.commands(core, "jstack -v")
    methods = numbers(r"Method\*=(0x\w+)", jstack)
    threads = [int(thread["tid"], 16) for thread in dump["threads"] if thread["java"]]
    pcs = sorted({stacks.pc_of(frame) for thread in dump["threads"] for frame in thread["frames"]
                  if frame["kind"] in ("compiled", "stub", "interpreted")})
    blobs = [int(each["blob"]["range"]["begin"], 16) for each in debugger.locations(core, *pcs)
             if "blob" in each]
    constant_methods = pointees(layout, methods, 2)
    pools = pointees(layout, constant_methods, 2)
    return {
        "stacks": [page + offset for page in numbers(r'(?m)^".*\[(0x\w+)\]', jstack)
                   for offset in (0, PAGE)],
        "code cache": [*blobs, *pcs, *pointees(layout, blobs, 24)],
        "metadata": [*methods, *constant_methods, *pools, *pointees(layout, pools, 24)],
        "threads": [*threads, *pointees(layout, threads, 128)],
        "thread list": holders(layout, threads[-3:]),
    }, [*pcs[:40], *methods[:10], *threads[:3]]


@pytest.fixture(scope="module")
def victim(any_jdk):
    with cores.scratch() as directory:
        with cores.small_jvm(any_jdk, "Shapes", flags=apps.SHAPES_FLAGS) as jvm:
            core = cores.kernel_core(jvm, directory / "core")
        layout = CoreLayout(core.path)
        regions, addresses = find_regions(core, layout, debugger.dump(core))
        script = ["stack --format json", "stack -v", "jstack -v", "where -a", "threads",
                  "findpc " + " ".join(map(hex, addresses))]
        yield Victim(core, layout, script, run_script(core, script), regions)


def output_with(victim, offset, content, keep_in):
    """Leaves the core as it was. After a failure, `keep_in` has the damaged one."""
    intact = victim.layout.bytes_at(offset, len(content))
    overwrite(victim.core.path, offset, content)
    try:
        return run_script(victim.core, victim.script)
    except (AssertionError, ValueError) as failure:
        kept = cores.copy(victim.core, keep_in / "core")
        raise AssertionError(f"{kept.path}, damaged at {offset:#x}: {failure}") from failure
    finally:
        overwrite(victim.core.path, offset, intact)


def test_a_damaged_list_of_threads_is_said(victim):
    offsets = list(map(victim.layout.offset_of, victim.regions["thread list"]))
    with cores.scratch() as directory:
        core = cores.copy(victim.core, directory / "core")
        for offset in offsets:
            overwrite(core.path, offset, struct.pack("<Q", 8))
        assert "list of threads cannot be read in full" in \
            debugger.run("stack", *core.target).stderr


@pytest.mark.parametrize("region", ["stacks", "code cache", "metadata", "threads", "thread list"])
def test_corrupt_pages(victim, region, tmp_path):
    rng = random.Random(SEED + region)
    pages = sorted({address & -PAGE for address in victim.regions[region]
                    if victim.layout.offset_of(address) is not None})
    rng.shuffle(pages)
    pages_that_matter = 0
    for address in pages:
        offset = victim.layout.offset_of(address)
        page = victim.layout.bytes_at(offset, PAGE)
        if output_with(victim, offset, zeros(rng, address, page), tmp_path) == victim.intact_output:
            continue  # nothing depends on this page
        for damage in DAMAGES[1:]:
            output_with(victim, offset, damage(rng, address, page), tmp_path)
        pages_that_matter += 1
        if pages_that_matter == PAGES_PER_REGION:
            break
    assert pages_that_matter


@pytest.mark.parametrize("damage", DAMAGES)
def test_corrupt_headers_and_notes(victim, damage, tmp_path):
    rng = random.Random(SEED + damage.__name__)
    notes = victim.layout.notes
    # The first notes are the process's: its name, the signal and the mapped files.
    offsets = [HEADER_SIZE, notes.offset - PAGE, notes.offset, notes.offset + PAGE,
               rng.randrange(notes.offset, notes.end_offset - PAGE, 8)]
    outputs = {output_with(victim, at, damage(rng, at, victim.layout.bytes_at(at, PAGE)),
                           tmp_path) for at in offsets}
    assert outputs != {victim.intact_output}


@pytest.mark.parametrize("collector", ["G1", "Z"])
def test_corrupt_heap(system_jdk, collector, tmp_path):
    rng = random.Random(SEED + collector)
    with cores.scratch() as directory:
        with retained.start(system_jdk, [f"-XX:+Use{collector}GC", "-Xms32m", "-Xmx32m"]) as jvm:
            found = retained.objects(jvm)
            core = cores.kernel_core(jvm, directory / "core", None)
        layout = CoreLayout(core.path)
        dump = directory / "dump"
        script = ["stack --format json", "jhisto", f"dumpheap {dump}", "jstack -l",
                  f"revptrs {found['AtEnd'][0]:x}", "search rawheap 1122334455667788"]
        victim = Victim(core, layout, script, "", {})
        objects = [rng.choice(addresses) for addresses in found.values()]
        classes = re.findall(r"@(0x\w+)", debugger.commands(core, *(
            f"class {name}" for name in ("java.lang.Class", "testapps.Retained$Values", "[I"))))
        outputs = set()
        for address in rng.sample(objects, scaled(8)) + [int(each, 16) for each in classes]:
            offset = layout.offset_of(address & -PAGE)
            damaged = rng.choice(DAMAGES)(rng, address & -PAGE, layout.bytes_at(offset, PAGE))
            outputs.add(output_with(victim, offset, damaged, tmp_path))
            dump.unlink(missing_ok=True)
    assert any("Incomplete: " in output for output in outputs)
