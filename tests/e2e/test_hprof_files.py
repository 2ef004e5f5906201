"""heap --hprof on files whose heap is known by construction: other forms, and damage."""
import os
import random
import signal
import subprocess

import pytest
from pytest import mark, param

from harness import debugger
from harness.made_hprof import FIRST_ADDRESS, ITEMS, Maker, record
from harness.waiting import TIMEOUT

pytestmark = mark.usefixtures("system_jdk")  # no JVM takes part, so once is enough


@pytest.fixture
def run(tmp_path):
    def run(data, status=0):
        (tmp_path / "dump").write_bytes(data)
        result = debugger.run("heap", "--hprof", tmp_path / "dump", "--format", "json",
                              status=status)
        return next(iter(debugger.json_lines(result.stdout)), None), result.stderr
    return run


def row(report, name):
    return next((each["instances"], each["shallow"], each["retained"])
                for each in report["classes"] if each["name"] == name)


def shuffled(entries):
    return random.Random(1).sample(entries, len(entries))


@mark.parametrize("options, order, is_inferred", [
    param({}, list, True, id="segments"),
    param({"version": "1.0.1"}, list, True, id="one-dump"),
    param({"id_size": 4}, list, True, id="32-bit"),
    param({}, lambda entries: entries[::-1], True, id="classes-last"),
    param({}, shuffled, True, id="any-order"),
    param({}, lambda entries: entries * 2, True, id="all-twice"),
    param({"id_of": lambda address: address + (0xff << 56)}, list, True, id="high-ids"),
    param({"id_of": lambda address: address * 0x9e3779b97f4a7c15 % 2**64}, list, False,
          id="hashed-ids"),
    param({"id_of": lambda address: address - FIRST_ADDRESS << 26 | 8}, list, False,
          id="scattered-ids"),
    param({"id_size": 4, "id_of": lambda address: address // 8, "version": "1.0.1",
           "has_source_names": True}, list, False, id="profiling-agent"),
])
def test_every_form_gives_the_same_heap(run, options, order, is_inferred):
    maker = Maker(**options)
    report, messages = run(maker.file(order=order))
    header, data = (8, 10_016) if maker.id_size == 4 else (12, 10_024)
    assert report["layout"] == {"header": header, "array_header": header + 4, "reference": 4,
                                "alignment": 8, "inferred": is_inferred}
    assert report["complete"] and not messages
    assert row(report, "Item") == (ITEMS + 1, (ITEMS + 1) * 24, (ITEMS + 1) * (24 + data))
    assert row(report, "Item[]") == (1, 216, 216 + ITEMS * (24 + data))
    for strength in "soft", "garbage":
        assert report["reachability"][strength] == {"objects": 2, "bytes": 24 + data}
    items, local = report["suspects"]
    assert items["path"] == ["static Shop.items"]
    assert local["path"] == ['a local of Shop.run (Shop.java:7) in thread "worker"']
    assert int(local["address"], 16) == maker.id_of(maker.top - 16 - 40 * maker.length)


def test_what_the_lost_end_held_is_not_called_garbage(run):
    head, entries = Maker().parts()
    array = next(at for at, entry in enumerate(entries) if entry[0] == 0x22)
    body = b"".join(entries[:array + 1])
    # The second is how a JVM that was killed leaves its last segment.
    for data in record(0x1c, body)[:-5], record(0x1c, b"") + body[:-5]:
        report, messages = run(head + data, status=1)
        assert "is truncated" in messages and not report["complete"]
        assert row(report, "Item") == (ITEMS, ITEMS * 24, ITEMS * 10_048)
        assert report["reachability"]["garbage"]["objects"] == 0
        assert report["suspects"][0]["path"] == ["perhaps the lost part of the file"]


@mark.parametrize("place", [0, 9], ids=["record", "entry"])
def test_damage_costs_only_its_segment(run, place):
    head, entries = Maker().parts()
    before, lost, after = (record(0x1c, b"".join(part))
                           for part in (entries[:11], entries[11:15], entries[15:]))
    damaged = lost[:place] + b"\x77" + lost[place + 1:]
    report, messages = run(head + before + damaged + after + record(0x2c, b""), status=1)
    assert "is damaged" in messages
    assert (report["skipped_bytes"], report["lost_references"]) == (len(lost) - place, ITEMS + 2)
    assert row(report, "Item[]")[2] == 216 + (ITEMS - 2) * 10_048


def test_only_the_first_of_several_dumps_is_read(run):
    maker = Maker(version="1.0.1")
    first = maker.file()
    report, messages = run(first + record(0x0c, b"".join(maker.parts()[1])))
    assert "only the first" in messages and row(report, "Item")[0] == ITEMS + 1


@mark.parametrize("data, message", [
    (b"", "it is empty"),
    (b"\x7fELF" + bytes(100), "a core goes after --core"),
    (b"\0\x12portable heap dump" + bytes(20), "OpenJ9"),
    (b"Full thread dump\n", "is not an HPROF file"),
    (b"JAVA PROFILE 1.0.2\0\0\0", "truncated within its header"),
    (Maker(version="1.0.3").file(), "hprof-conv"),
    (b"JAVA PROFILE 1.0.2\0\0\0\0\5" + bytes(8), "neither 4 nor 8"),
    (Maker().parts()[0], "has no objects"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_refusals(run, data, message):
    report, messages = run(data, status=1)
    assert report is None and message in messages


def test_one_target_only(tmp_path):
    for other in ["1"], ["--core", "core"], ["--hprof", "other"]:
        assert "only one target" in debugger.run("heap", "--hprof", "a", *other, status=2).stderr
    assert "No such file" in debugger.run("heap", "--hprof", tmp_path / "none", status=1).stderr


def test_interrupt_ends_the_wait_for_a_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with debugger.start("heap", "--hprof", tmp_path / "pipe", stdout=subprocess.PIPE) as process, \
            open(tmp_path / "pipe", "wb", buffering=0) as pipe:
        pipe.write(Maker().parts()[0] + bytes(200_000))  # more than a pipe holds
        process.send_signal(signal.SIGINT)
        assert process.wait(TIMEOUT) == -signal.SIGINT and not process.stdout.read()
