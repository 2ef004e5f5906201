"""One meaning of strong, soft, weak and phantom, and the edges to classes, on known objects."""
import re
from collections import Counter

import pytest
from pytest import mark, param

from harness import apps, cores, debugger, hprof
from harness.heaps import jmap

PREFIX = "testapps.Strengths$"
REFERENT = "java.lang.ref.Reference.referent"
DISCOVERED = "java.lang.ref.Reference.discovered"

HEAPS = [param(["-XX:+UseSerialGC"], id="Serial"),
         param(apps.STILL_ZGC, id="Z", marks=mark.jdks(since=17))]


def start(jdk, flags):
    opens = ["--add-opens=java.base/java.lang.ref=ALL-UNNAMED"] if jdk.major > 8 else []
    return cores.small_jvm(jdk, "Strengths", flags=[
        "-XX:+UnlockDiagnosticVMOptions", "-Xint", "-Xms128m", "-Xmx256m", *opens, *flags])


@pytest.fixture(scope="module")
def jvm(system_jdk):
    with start(system_jdk, ["-XX:+UseSerialGC"]) as jvm:
        yield jvm


def addresses(jvm, name):
    text = debugger.commands(jvm, f"scanoops 0 ffffffffffffffff {PREFIX}{name}")
    return re.findall(r"^0x\w+", text, re.M)


def path_to(jvm, address):
    return debugger.commands(jvm, f"revptrs {address}").split("Shortest path from a GC root")[1]


def answer(jvm, command):
    (record,) = debugger.json_lines(debugger.commands(jvm, f"{command} --format json"))
    return record


def mirror_of(jvm, name):
    """The dump is the one place that lists a class by its mirror."""
    path = jvm.directory / f"{name}.hprof"
    jmap(jvm, "--binaryheap", "--dumpfile", path)
    return next(f"{mirror:#018x}" for mirror, own in hprof.read(path).class_names.items()
                if own == f"testapps/Strengths${name}")


@mark.parametrize("flags", HEAPS)
def test_a_path_is_the_strongest_and_not_the_shortest(jdk, flags):
    with start(jdk, flags) as jvm:
        for name, label, holder in [("Soft", "soft", "SoftReference"),
                                    ("Weak", "weak", "WeakReference"),
                                    ("Final", "the finalizer's", "Finalizer"),
                                    ("Phantom", "phantom", "PhantomReference")]:
            path = path_to(jvm, *addresses(jvm, name))
            assert path.startswith(" (there is no strong one):\n")
            assert re.findall(rf"^  in (.*) field {REFERENT} of java.lang.ref.(\w+)", path,
                              re.M) == [(label, holder)]
        path = path_to(jvm, *addresses(jvm, "Strong"))
        assert path.startswith(":\n") and "Reference" not in path


def test_clstats_and_revptrs_agree_on_what_keeps_a_loader_alive(jvm):
    result = debugger.run("jmap", jvm.pid, "--clstats")
    assert re.search(r"Only soft references keep \d+ of the live loaders", result.stderr)
    (stats,) = debugger.json_lines(
        debugger.run("jmap", jvm.pid, "--clstats", "--format=json").stdout)
    for name, verdict, strength in ("SoftLoader", "live", "soft"), ("WeakLoader", "dead", "weak"):
        (address,) = addresses(jvm, name)
        assert re.search(rf"^{address}\t.*\t{verdict}\t", result.stdout, re.M)
        assert f"  in {strength} field {REFERENT}" in path_to(jvm, address)
    for loader in stats["loaders"][1:]:
        strength = answer(jvm, f"revptrs -c {loader['address']}")["strength"]
        assert loader.get("strength") == (strength if strength in ("strong", "soft") else None)
        assert loader["alive"] == ("strength" in loader)


@mark.parametrize("flags", HEAPS)
def test_the_collectors_list_keeps_nothing_strongly(jdk, flags):
    with start(jdk, flags) as jvm:
        answers = [debugger.commands(jvm, f"revptrs {address}").split("Shortest path")
                   for address in addresses(jvm, "Pending")]
    assert len(answers) == 8
    assert not any(DISCOVERED in path or "no strong one" in path for _, path in answers)
    # The Reference Handler has taken the first off the list, and holds the second itself.
    assert sum(f"  in the collector's field {DISCOVERED}\n" in referrers
               for referrers, _ in answers) >= 6


@mark.parametrize("flags", HEAPS)
def test_every_live_instance_refers_to_its_class(jdk, flags):
    with start(jdk, flags) as jvm:
        triplets = addresses(jvm, "Triplet")
        text = debugger.commands(jvm, f"revptrs {mirror_of(jvm, 'Triplet')}")
    listed = re.findall(r"^Oop for testapps/Strengths\$Triplet @ (\w+)\n  in the header$", text,
                        re.M)
    assert len(set(listed)) == len(listed) == 3 and set(listed) <= set(triplets)


def test_instances_do_not_crowd_out_a_classs_other_referrers(system_jdk):
    with start(system_jdk, ["-XX:+UseSerialGC"]) as jvm:
        assert jvm.ask("crowd") == "100010"
        found = answer(jvm, f"revptrs {mirror_of(jvm, 'Crowd')}")
    kinds = Counter((link["holder"]["class"], link["kind"]) for link in found["referrers"])
    assert kinds[PREFIX + "Crowd", "class"] == 100_000 and found["left_out"] == 10
    assert kinds[PREFIX + "Link", "field"] == 1


def test_json_gives_the_strength_of_the_object_and_of_each_link(jvm):
    for name in "Strong", "Soft", "Weak", "Final", "Phantom":
        found = answer(jvm, f"revptrs {addresses(jvm, name)[0]}")
        assert found["strength"] == name.lower() and found["complete"]
        assert {link["strength"] for link in found["path"]["links"]} == {"strong", name.lower()}
    (soft,) = addresses(jvm, "Soft")
    found = answer(jvm, f"revptrs {soft}")
    assert found["object"] == {"class": PREFIX + "Soft", "address": soft} and found["roots"] == []
    assert sorted((link["holder"]["class"], link["strength"], link["field"])
                  for link in found["referrers"]) == [
        ("java.lang.ref.SoftReference", "soft", REFERENT),
        ("java.lang.ref.WeakReference", "weak", REFERENT)]
    assert [(link["kind"], link.get("field", link.get("index")), link.get("repeats"))
            for link in found["path"]["links"]] == [
        ("field", REFERENT, None), ("field", PREFIX + "Link.next", 29), ("element", 3, None),
        ("static", "testapps.Strengths.SHELF", None)]
    assert found["path"]["root"]["kind"] == "class"
    dead = answer(jvm, f"revptrs {addresses(jvm, 'Unreachable')[0]}")
    assert dead["strength"] == "none" and dead["referrers"] == [] and "path" not in dead
