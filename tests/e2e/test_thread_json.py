"""JSON from the commands for threads, profiles and the prompt, against their text or the JVM."""
import collections
import json
import re

import pytest

from harness import debugger
from harness.debugger import commands, json_lines, run

pytestmark = pytest.mark.usefixtures("system_jdk")


def objects(jvm, line):
    return json_lines(commands(jvm, f"{line} --format json"))


def named(dump, name):
    (thread,) = (thread for thread in dump["threads"] if thread.get("name") == name)
    return thread


def test_thread_has_the_facts_of_the_text(any_parked):
    (thread,) = objects(any_parked, "thread waiter")
    text = commands(any_parked, "thread waiter")
    used = thread["java_frames"]
    assert f"Thread {thread['nid']} Address {thread['tid']}\n" in text
    assert f"in use by Java: {used['begin']} .. {used['end']}\n" in text
    assert f"Base of Stack: {thread['stack']['end']}\n" in text
    for register in ["sp", "fp", "pc"]:
        assert f"_{register.upper()}: {thread.get(f'last_java_{register}', 'null')}\n" in text
    assert thread["stack"]["begin"] < used["begin"] < used["end"] < thread["stack"]["end"]
    assert thread in objects(any_parked, "threads")


def test_threads_has_a_line_for_each_java_thread(any_parked):
    output = commands(any_parked, "threads --format json", "threads")
    listed = json_lines("\n".join(re.findall(r"^\{.*", output, re.M)))
    assert [(str(each["nid"]), each["name"]) for each in listed] == \
        re.findall(r"^(\d+) (.*)", output, re.M)
    assert {"waiter", "sleeper"} <= {each["name"] for each in listed}


@pytest.mark.parametrize("line", ["where waiter", "where -a", "jstack"])
def test_java_stacks_have_the_frames_of_the_text(any_parked, line):
    (dump,) = objects(any_parked, line)
    text = commands(any_parked, "where waiter")
    waiter = named(dump, "waiter")
    assert [(frame["method"], frame["pc"]) for frame in waiter["frames"]] == \
        re.findall(r"@(0x\w+) of class.* pc = (0x\w+)", text)
    assert waiter["frames"][0]["name"].startswith("java.lang.Object.wait")
    assert waiter["frames"][0]["locks"][0]["state"] == "waiting_on"
    assert all(thread["java"] for thread in dump["threads"])
    assert ("deadlocks" in dump) == (line == "jstack")
    assert (len(dump["threads"]) == 1) == (line == "where waiter")


def test_mixed_stacks_are_those_of_stack(any_parked):
    expected = named(debugger.dump(any_parked), "waiter")
    del expected["cpu_us"]
    of_mode = json_lines(run("jstack", any_parked.pid, "--mixed", "--format", "json").stdout)
    for (dump,) in (of_mode, objects(any_parked, "pstack")):
        waiter = named(dump, "waiter")
        assert all(frame.pop("method") for frame in waiter["frames"] if "signature" in frame)
        assert waiter == expected
        assert not named(dump, "VM Thread")["java"]


def test_owned_locks_are_those_of_the_text(launch, system_jdk):
    jvm = launch(system_jdk, "Deadlocks")
    (dump,) = json_lines(run("jstack", jvm.pid, "--locks", "--format", "json").stdout)
    owned = collections.defaultdict(list)
    for lock in dump["synchronizers"]:
        owned[lock["owner_java_id"]].append(lock["class"].replace(".", "/"))
    text = run("jstack", jvm.pid, "--locks").stdout
    for java_id, block in re.findall(r'^".*?" #(\d+) (.*?\n\n.*?\n\n)', text, re.M | re.S):
        classes = re.findall(r"    - <0x\w+>, \(a (.*)\)", block)
        assert owned.get(int(java_id), []) == [name.replace(".", "/") for name in classes]
    assert sum(map(len, owned.values())) == text.count("    - <0x") > 0
    assert "synchronizers_incomplete" not in dump


def test_findpc_is_the_same_at_the_prompt(any_parked):
    pc = named(debugger.dump(any_parked), "waiter")["frames"][0]["pc"]
    expected = debugger.locations(any_parked, int(pc, 16), 0)
    assert [each["kind"] for each in expected] == ["native", "unknown"]
    for command in ["findpc", "whatis"]:
        assert objects(any_parked, f"{command} {pc} 0") == expected


def test_annotate_gives_the_line_of_each_address_that_it_names(any_parked):
    pc = named(debugger.dump(any_parked), "waiter")["frames"][0]["pc"]
    filler = "-" * 99 + "\n"  # enough of it is read in several pieces
    text = f"{pc} 0x12345\n\n{pc}, {pc}\n" + filler * 30000 + pc
    found = json_lines(run("annotate", any_parked.pid, "--format", "json", stdin=text).stdout)
    assert [each.pop("input_line") for each in found] == [1, 3, 3, 30004]
    assert found == [debugger.location(any_parked, int(pc, 16))] * 4


def test_perfmap_has_the_ranges_of_the_map(any_parked):
    pieces = json_lines(run("perfmap", any_parked.pid, "--format", "json").stdout)
    lines = run("perfmap", any_parked.pid, "-o", "-").stdout.splitlines()
    mapped = {(int(begin, 16), int(begin, 16) + int(size, 16)): name
              for begin, size, name in (line.split(" ", 2) for line in lines)}
    both = [(piece, mapped[bounds]) for piece in pieces
            if (bounds := tuple(int(end, 16) for end in piece["range"].values())) in mapped]
    assert len(both) > 0.9 * len(lines)  # the compilers may have been at work in between
    assert {"signature" in piece for piece, _ in both} == {True, False}
    for piece, name in both:
        assert f" {piece['name']}(" in name if "signature" in piece else piece["name"] == name


def test_sample_shares_out_its_samples(any_parked, tmp_path):
    arguments = ["sample", any_parked.pid, "--mode", "wall", "--duration", "300ms"]
    run(*arguments, "--thread", "waiter", "--thread", "sleeper", "-o", tmp_path / "p.json")
    profile = json.loads((tmp_path / "p.json").read_text())
    assert (profile["pid"], profile["mode"], profile["rate"]) == (any_parked.pid, "wall", 100)
    samples, tables = profile["samples"], profile["application"]
    assert samples == profile["taken"] + profile["missed"] > 0
    assert profile["by_role"] == {"application": samples}
    assert sum(profile["by_kind"].values()) == samples
    assert {row["name"] for row in tables["threads"]} == {"waiter", "sleeper"}
    assert sum(row["samples"] for row in tables["self"]) == samples
    assert any(row["name"].startswith("java.lang.Object.wait") for row in tables["self"])
    (short,) = json_lines(run(*arguments, "--top", 1, "--format", "json").stdout)
    assert len(short["application"]["threads"]) == 1 and short["idle_samples"] > 0


def test_history_and_settings(any_parked):
    lines = ["verbose true", 'verbose --format json # "\udcff', "history --format json"]
    assert json_lines(commands(any_parked, *lines)) == [
        {"schema": 1, "name": "verbose", "value": True},
        *({"schema": 1, "number": number, "command": line.replace("\udcff", "\ufffd")}
          for number, line in enumerate(lines))]


@pytest.mark.parametrize("arguments", ["--debug stack PID", "stack PID --debug",
                                       "attach PID -cthreads\t--debug"])
def test_debug_turns_the_log_on(any_parked, arguments):
    words = arguments.replace("PID", str(any_parked.pid)).split(" ")
    assert "jhsdb-c: debug: " in run(*words).stderr
    quiet = [word.removesuffix("--debug") for word in words if word != "--debug"]
    assert run(*quiet).stderr == ""
