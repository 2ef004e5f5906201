"""printmdo against counts that are known by construction, and printall against jdis."""
import re

import pytest

from harness import binaries, class_files, debugger
from harness.exhibits import answers
from harness.jvm import Jvm

# C1 compiles the method before its first call, with code that counts everything.
COUNTING = ["-Xcomp", "-XX:TieredStopAtLevel=3", "-XX:TypeProfileLevel=222",
            "-XX:CompileCommand=quiet", "-XX:CompileCommand=compileonly,testapps/Profiled.measured"]


@pytest.fixture(scope="module")
def profiled(jdk):
    with Jvm(jdk, "Profiled", flags=COUNTING) as jvm:
        yield jvm


def methods_of(jvm, name):
    return class_files.methods_in(debugger.commands(
        jvm, f"print {dict(class_files.loaded(jvm))[name]}"))


@pytest.fixture(scope="module")
def measured(profiled):
    (address,) = (address for name, address in methods_of(profiled, "testapps/Profiled").items()
                  if "measured" in name)
    return address


def test_the_counts_are_those_of_the_calls(profiled, measured):
    (data,) = debugger.json_lines(debugger.commands(profiled, f"printmdo {measured} --format json"))
    assert (data["name"], data["method"]) == ("testapps.Profiled.measured", measured)
    assert data["parameters"] == [{"slot": 0, "several": True}]
    call, branch, switch, *_, last_call = (each for each in data["entries"] if "extra" not in each)
    assert call["kind"] == "virtual_call" and call["rows"] == [
        {"class": "java/lang/String", "count": 45}, {"class": "[[Ljava/lang/String;", "count": 15}]
    assert (branch["kind"], branch["count"], branch["not_taken"]) == ("branch", 40, 20)
    assert switch["kind"] == "multi_branch"
    each_case = 15 if profiled.jdk.major >= 11 else 0  # an older C1 does not count them
    assert [switch["count"], *(row["count"] for row in switch["rows"])] == [each_case] * 4
    assert (last_call["kind"], last_call["count"]) == ("call_type", 60)
    assert last_call["arguments"] == [{"slot": 0, "class": "java/lang/String"}]
    assert last_call["result"] == {"class": "java/lang/String"}


def test_the_text_is_the_same_by_either_address_and_among_all(profiled, measured):
    by_method, everything = answers(profiled, f"printmdo {measured}", "printmdo -a")
    heading = re.search(r"(?m)^MethodData (0x\w+) for method testapps/Profiled.measured"
                        rf"\(Ljava/lang/Object;I\)Ljava/lang/Object;@{measured}\n", everything)
    assert heading[0] + by_method in everything and "Error" not in everything
    assert answers(profiled, f"printmdo {heading[1]}") == [by_method]
    assert by_method.startswith(
        "parameter types\t0: stack(0) unknown\n0 bci: 1 VirtualCallData \tcount(0) entries(2)\n"
        "\tInstanceKlass for java/lang/String(45)\n"
        "\tObjArrayKlass for ObjArrayKlass for InstanceKlass for java/lang/String(15)\n")
    assert " BranchData \ttaken(40) displacement(32)\n\tnot taken(20)\n" in by_method
    assert re.search(r"\n--- Extra data:\n\d+ bci: 0 ArgInfoData \t  0x0  0x0\n$", by_method)


def test_what_has_no_profile_is_refused(profiled):
    (cold,) = (address for name, address in methods_of(profiled, "testapps/Profiled").items()
               if "heat()" in name)
    for address, complaint in (cold, "has no MethodData"), ("8", "neither a MethodData nor"):
        result = debugger.run("attach", profiled.pid, "-c", f"printmdo {address}", status=1)
        assert complaint in result.stderr and not result.stdout


def test_printall_is_jdis_of_each_method(profiled):
    everything = debugger.run("attach", profiled.pid, "-c", "printall")
    assert everything.stderr == ""
    for name in "testapps/Profiled", "java/lang/Object":
        pages = answers(profiled, *(f"jdis {each}" for each in methods_of(profiled, name).values()))
        assert "".join(f"{page}\n" for page in pages) in everything.stdout
    assert everything.stdout.count("\nHolder Class\n") > 3000


@pytest.mark.jdks(since=17)
def test_a_shared_class_has_opcodes_that_are_never_rewritten(launch, jdk, tmp_path):
    archive = f"-XX:SharedArchiveFile={tmp_path}/classes.jsa"
    (tmp_path / "list").write_text("java/lang/Object\njava/lang/String\n")
    binaries.tool(jdk.tool("java"), "-Xshare:dump", f"-XX:SharedClassListFile={tmp_path}/list",
                  archive)
    text = debugger.commands(launch(jdk, "Profiled", flags=["-Xshare:on", archive]), "printall")
    for opcode in "aload_0", "getfield", "putfield":
        assert re.search(rf"   {opcode}\b.*\[_nofast_{opcode}\]", text)


def test_a_lock_on_a_primitive_type_is_named_as_jcmd_names_it(profiled):
    text = debugger.run("jstack", "--pid", profiled.pid).stdout
    locks = r"- locked <0x\w+> \(a java.lang.Class for (\w+)\)"
    assert re.findall(locks, text) == ["void", "int"]
    assert re.findall(locks, profiled.jcmd("Thread.print")) == ["void", "int"]
