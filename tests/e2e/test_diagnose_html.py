"""The data in the page of diagnose. tests/peers/test_diagnose_page.py has it in a browser."""
import json
import re

import pytest

from harness import cores, debugger, snapshots


def dump_in(page):
    return json.loads(re.search(r'<script id="data".*?>(.*?)</script>', page, re.S)[1])["dump"]


def lines_of(dump, node):
    while node:
        yield dump["lines"][dump["nodes"][2 * node - 1]]
        node -= dump["nodes"][2 * node - 2]


def test_it_has_the_stacks_of_stack_and_the_waits(jdk, tmp_path):
    with cores.small_jvm(jdk, "Deadlocks") as jvm:
        target = snapshots.take(jvm, tmp_path / "snapshot").target
    dump = dump_in(debugger.run("diagnose", *target, "--format", "html").stdout)
    text = debugger.run("stack", *target, "--group").stdout
    threads = dump["threads"]
    assert len(threads) == int(re.search(r"(\d+) threads, ", text)[1])
    for group in dump["groups"]:
        assert "\n".join(lines_of(dump, group["stack"])) + "\n\n" in text
    holders = {thread["name"]: [threads[holder]["name"]
                                for holder in dump["resources"][thread["awaits"]]["holders"]]
               for thread in threads if "awaits" in thread}
    assert [holders[f"mixed-{i}"] for i in range(3)] == [["mixed-1"], ["mixed-2"], ["mixed-0"]]


def test_a_page_is_for_one_jvm():
    assert "for one JVM" in debugger.run("diagnose", "--all", "--format", "html", status=2).stderr


@pytest.mark.jdks(since=21)
def test_a_pile_up_of_unmounted_threads_is_in_the_picture(jdk, launch):
    jvm = launch(jdk, "Waits", "hung", "virtual")
    dump = dump_in(debugger.run("diagnose", jvm.pid, "--format", "html").stdout)
    (applicant,) = (thread for thread in dump["threads"] if thread["name"] == "applicant-0")
    assert "Semaphore" in dump["resources"][applicant["awaits"]]["name"]
