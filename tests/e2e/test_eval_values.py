"""eval on generated structures, against their own toString()."""
import os
import re

import pytest
from pytest import mark, param

from harness import cores, debugger
from harness.heaps import HEAP_KINDS

SEED = int(os.environ.get("JHSDB_SEED", "20"))
FLAGS = ["-XX:+UnlockExperimentalVMOptions", "-Xmx128m"]


def displays(target, expressions):
    """Without the quotes of strings and characters, which toString() does not have."""
    result = debugger.run("eval", *target.target, "--limit", 1000, "--format", "json", *expressions,
                          status=None)
    assert (result.stderr, result.returncode) == ("", 0)
    return [re.sub("[\"']", "", each["display"]) for each in debugger.json_lines(result.stdout)]


def expectations(jvm):
    texts = jvm.ask("describe").split("\t")
    expected = {f"[{index}]": text for index, text in enumerate(texts)}
    for index, size in enumerate(jvm.ask("sizes").split("\t")):
        if size != "-1":
            expected[f"[{index}].size()"] = size
    lookups = jvm.ask("lookups").split("\t")
    expected.update(zip(lookups[::2], lookups[1::2]))
    assert len(texts) > 900 and len(lookups) > 1000
    return {f"Generated.VALUES{path}": text for path, text in expected.items()}


def assert_agrees(target, expected):
    found = displays(target, expected)
    assert len(found) == len(expected)
    assert [(path, ours, theirs) for (path, theirs), ours in zip(expected.items(), found)
            if ours != theirs][:3] == []


@mark.parametrize("flags", HEAP_KINDS)
def test_values_sizes_and_lookups(jdk, launch, flags, request):
    seed = SEED + sum(request.node.name.encode())
    jvm = launch(jdk, "Generated", str(seed), flags=[*FLAGS, *flags])
    expected = expectations(jvm)
    jvm.ask("gc")
    assert_agrees(jvm, expected)


@pytest.fixture(scope="module")
def generated(jdk):
    with cores.small_jvm(jdk, "Generated", str(SEED)) as jvm:
        yield jvm


def test_the_last_map_is_in_the_middle_of_a_resize(generated):
    last = f"Generated.VALUES[{len(generated.ask('sizes').split()) - 1}]"
    assert displays(generated, [f"{last}.table[15].hash", f"{last}.table[4].hash",
                                f"{last}.nextTable.length"]) == ["-1", "20", "32"]


@mark.jdks(since=9)
def test_immutable_sets_and_maps(generated):
    texts = generated.ask("describe-unordered").split("\t")
    paths = [f"Generated.UNORDERED[{index}]" for index in range(len(texts))]
    for ours, theirs in zip(displays(generated, paths), texts):
        assert (ours[0], sorted(ours[1:-1].split(", "))) == \
            (theirs[0], sorted(theirs[1:-1].split(", ")))
    assert_agrees(generated, {f"{paths[-1]}[{key}]": value
                              for key, value in re.findall(r"(-?\d+)=(\d+)", texts[-1])})


@mark.parametrize("flags", [param([], id="default"),
                            param(["-XX:-UseCompressedOops"], id="wide-oops")])
def test_on_a_core(jdk, flags):
    with cores.scratch() as directory, \
            cores.small_jvm(jdk, "Generated", str(SEED + 1), flags=flags) as jvm:
        expected = expectations(jvm)
        assert_agrees(cores.kernel_core(jvm, directory / "core"), expected)
