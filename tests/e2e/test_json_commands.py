"""--format json of the commands that show classes, code, memory and settings."""
import json
import re
import struct
import subprocess

import pytest

from harness import binaries, class_files, cores, debugger, exhibits, jdks, listings, stacks
from harness.machine import IS_AARCH64
from harness.paths import APPS
from harness.waiting import TIMEOUT

SPECIMEN = "testapps.ExhibitClasses$Specimen"
OBJECTS = "testapps.ExhibitObjects"
NEEDLE = 0x5eed_c0de_0000_0001  # a local of ExhibitCode.interpretedLeaf
BIG = 0x1234_5678_9abc_def0


def records(target, *lines):
    """The objects that the last command prints, after the others have run."""
    *first, last = lines
    text = exhibits.answers(target, *first, f"{last} --format json")[-1]
    found = debugger.json_lines(text)
    assert all(each.pop("schema") == 1 for each in found) and ":null" not in text
    return found


def record(target, *lines):
    (only,) = records(target, *lines)
    return only


def named(items):
    return {each["name"]: each for each in items}


def number(address):
    return int(address, 16)


def word_at(target, address):
    return int.from_bytes(listings.read_bytes(target, address, 8), "little")


def class_named(target, name):
    return record(target, f"print {record(target, f'class {name}')['address']}")


def frame_in(target, thread, method):
    found = stacks.thread_named(debugger.dump(target, "--thread", thread), thread)
    return stacks.names(found["frames"]).index(method), stacks.frame_named(found, method)


def test_classes_are_those_of_the_jvms_histogram(jdk):
    with exhibits.start(jdk) as jvm:
        theirs = re.findall(r"(?m)^ *\d+: +\d+ +\d+ +([\w.$]+)(?: |$)",
                            jvm.jcmd("GC.class_histogram -all"))
        ours = records(jvm, "classes")
        array = record(jvm, "class int[]")
    assert len(theirs) > 100 and set(theirs) <= named(ours).keys()
    assert array in ours and (array["name"], array["array"]) == ("int[]", True)
    lambdas = [each for each in ours if "$$Lambda" in each["name"]]
    assert lambdas and all(each["hidden"] for each in lambdas)
    loaders = {name: each["loader_data"] for name, each in named(ours).items()}
    assert loaders[SPECIMEN] == loaders[OBJECTS] != loaders["java.lang.String"]


def test_a_class_is_as_its_source_declares_it(exhibited):
    found = class_named(exhibited, SPECIMEN)
    assert (found["kind"], found["name"], found["modifiers"]) == ("klass", SPECIMEN, ["final"])
    assert found["superclass"]["name"] == "java.lang.Object"
    assert [*named(found["interfaces"])] == ["testapps.ExhibitClasses$Shape",
                                             "java.io.Serializable"]
    assert [(each["modifiers"], each["type"], each["name"]) for each in found["fields"][:4]] == [
        (["private", "static", "final"], "long", "serialVersionUID"),
        (["static", "final"], "java.lang.String", "GREETING"),
        (["volatile"], "int", "count"), (["transient"], "java.util.List", "items")]
    assert found["fields"][3]["generic_signature"] == "Ljava/util/List<TT;>;"
    assert {each["signature"]: each["modifiers"] for each in found["methods"]
            if each["name"] == f"{SPECIMEN}.overloaded"} == \
        {"(I)I": ["static"], "([Ljava/lang/String;)I": ["static", "varargs"]}
    assert class_named(exhibited, "testapps.ExhibitClasses$Shape")["interface"]


@pytest.fixture(scope="module")
def javap():
    return class_files.javap(jdks.find_jdk("system"), "-v", "-cp", APPS / "classes", SPECIMEN)


def as_javap_has_it(instruction):
    name = instruction["opcode"] + "_w" * instruction.get("wide", False)
    operands = [instruction["constant"]["index"]] if "constant" in instruction else []
    operands += [instruction[key] for key in ("slot", "number", "target", "default")
                 if key in instruction]
    operands += [case[key] for case in instruction.get("cases", []) for key in ("key", "target")]
    return instruction["bci"], f"{name} {instruction.get('type', '')}".strip(), operands


@pytest.mark.parametrize("name", ["interpretedFields", "interpretedBranches", "interpretedCalls"])
def test_bytecode_agrees_with_javap(dead_exhibits, javap, name):
    declared = named(class_named(dead_exhibits, SPECIMEN)["methods"])[f"{SPECIMEN}.{name}"]
    method = record(dead_exhibits, f"jdis {declared['method']}")
    theirs = re.search(rf"(?ms)^  \S[^\n]* {name}\(.*?^$", javap)[0]
    code = theirs.split("Code:\n")[1].split("LineNumberTable:")[0]
    assert [*map(as_javap_has_it, method["bytecodes"])] == class_files.javap_instructions(code)
    lines = {each["bci"]: each["line"] for each in method["bytecodes"]}
    table = {int(bci): int(line) for line, bci in re.findall(r"line (\d+): (\d+)", theirs)}
    assert table and table.items() <= lines.items()
    assert [(str(each["start"]), str(each["end"]), str(each["target"]), each.get("class", "any"))
            for each in method["handlers"]] == \
        re.findall(r"(?m)^ +(\d+) +(\d+) +(\d+) +(?:Class )?(\S+)$", code.replace("/", "."))
    assert method["throws"] == re.findall(r"(?m)^ +throws (\S+)$", theirs)
    assert method == record(dead_exhibits, f"print {declared['method']}")


def test_a_constant_pool_agrees_with_javap(dead_exhibits, javap):
    pool = record(dead_exhibits, f"print {class_named(dead_exhibits, SPECIMEN)['constant_pool']}")
    ours = {each["index"]: each for each in pool["constants"]}
    rows = re.findall(r"(?m)^ +#(\d+) = (\w+) +(?:.*// +)?(.*)", javap)
    assert len(rows) > 100
    for index, kind, text in rows:
        constant = ours[int(index)]
        assert constant["kind"] == kind
        if kind.endswith("ref"):
            assert text.replace('"', "") == "{}.{name}:{signature}".format(
                constant["class"].replace(".", "/"), **constant)
        elif kind in ("Integer", "Long", "Float", "Double"):
            assert constant["value"] == text.rstrip("lfd")
    assert "nul \0, é, 😀 and half \ufffd" in [each.get("text") for each in ours.values()]


def test_objects_hold_what_their_source_sets(exhibited):
    specimen, mirror = exhibits.specimen_and_mirror(exhibited)
    found = record(exhibited, f"inspect {specimen:#x}")
    assert (found["kind"], found["class"], number(found["address"]), number(found["mark"])) == \
        ("object", f"{OBJECTS}$Specimen", specimen, word_at(exhibited, specimen))
    assert [(each["type"], each["name"], each["value"]) for each in found["fields"][:9]] == [
        ("int", "shadowed", "-1"), ("byte", "small", "-2"), ("int", "shadowed", "7"),
        ("boolean", "flag", "true"), ("char", "letter", "'x'"), ("short", "medium", "-300"),
        ("long", "large", str(-2**63)), ("float", "single", "1.5"), ("double", "real", "-1.0E10")]
    fields = named(found["fields"])
    assert word_at(exhibited, specimen + fields["large"]["offset"]) == 2**63
    assert fields["wide"]["text"] == "€ \x1b[31m\n" and fields["nothing"]["value"] == "null"
    assert fields["self"]["address"] == found["address"]
    array = record(exhibited, f"inspect {fields['numbers']['address']} 1")
    assert [array[key] for key in ("class", "length", "first_index", "elements")] == \
        ["int[]", 3, 1, [{"value": "-20"}, {"value": "30"}]]
    statics = record(exhibited, f"inspect {mirror:#x}")
    assert statics["text"] == OBJECTS
    assert [each.get("value") or each["text"] for each in statics["static_fields"]] == \
        [str(1 << 40), "static text"]


def test_structures_hold_what_is_in_memory(exhibited):
    main = stacks.thread_named(debugger.dump(exhibited, "--thread", "main"), "main")
    thread = record(exhibited, f"inspect {main['tid']}")
    assert (thread["kind"], thread["name"]) == ("vm_structure", "JavaThread")
    assert thread == record(exhibited, f"printas JavaThread {main['tid']}")
    (pointer,) = (each for each in thread["fields"] if each["name"].endswith("::_osthread"))
    assert word_at(exhibited, number(pointer["at"])) == number(pointer["address"])
    fields = named(record(exhibited, f"printas OSThread {pointer['address']}")["fields"])
    (entry,) = (each for each in records(exhibited, "field OSThread")
                if each["name"] == "_thread_id")
    at = number(pointer["address"]) + entry["offset"]
    assert number(fields["OSThread::_thread_id"]["at"]) == at
    assert word_at(exhibited, at) % 2**32 == main["nid"]

    klass = record(exhibited, f"class {SPECIMEN}")["address"]
    name = named(record(exhibited, f"printas Klass {klass}")["fields"])["Klass::_name"]
    assert name["text"] == SPECIMEN.replace(".", "/")
    assert record(exhibited, f"symbol {name['address']}") == \
        {"address": name["address"], "text": name["text"]}


def test_static_fields(dead_exhibits, jdk):
    statics = record(dead_exhibits, "printstatics Abstract_VM_Version")
    assert statics["kind"] == "vm_statics" and "address" not in statics
    assert named(statics["fields"])["Abstract_VM_Version::_vm_major_version"]["value"] == \
        str(25 if jdk.major == 8 else jdk.major)


def test_definitions_are_listed_as_they_were_given(dead_exhibits):
    defined = ["type Pair Method false true true 16", "field Pair second Method* false 8 0x0",
               "field Pair first int true 0 0x1000", f"longConstant Lowest {-2**63}"]
    pair = record(dead_exhibits, *defined, "type Pair")
    assert pair == {"kind": "type", "name": "Pair", "superclass": "Method", "bytes": 16,
                    "integer": True, "unsigned": True}
    second, first = records(dead_exhibits, *defined, "field Pair")
    assert second == {"kind": "field", "owner": "Pair", "name": "second", "type": "Method*",
                      "offset": 8}
    assert (first["static"], number(first["address"])) == (True, 0x1000)
    assert record(dead_exhibits, *defined, "longConstant Lowest") == \
        {"kind": "long_constant", "name": "Lowest", "value": -2**63}
    assert record(dead_exhibits, "intConstant InstanceKlass::loaded")["value"] == 1
    dumped = records(dead_exhibits, *defined, "vmstructsdump")
    assert pair in dumped and second in dumped and first not in dumped


def test_a_listing_has_the_bytes_and_the_records_of_its_code(exhibited):
    method = "testapps.ExhibitLocals.outlinedTier3"
    _, frame = frame_in(exhibited, "locals-c1", method)
    code = record(exhibited, f"disassemble {frame['pc']}")
    assert [code[key] for key in ("kind", "name", "compiler", "tier")] == \
        ["nmethod", method, "C1", 3]
    span = stacks.range_of(code["range"])
    assert bytes.fromhex("".join(each["hex"] for each in code["instructions"])) == \
        listings.read_bytes(exhibited, span.start, len(span))
    (page,) = exhibits.answers(exhibited, f"disassemble {frame['pc']}")
    assert [(number(each["address"]), each["text"]) for each in code["instructions"]
            if "text" in each] == \
        [(line.address, line.text) for line in listings.lines(page) if line.text[0] != "."]
    assert "Verified Entry Point" in named(code["labels"])
    (scope,) = (each for each in code["scopes"] if each["address"] == frame["pc"])
    (only,) = scope["frames"]
    assert (only["name"], only["bci"], only["line"]) == (method, frame["bci"], frame["line"])
    variables = named(each for each in only["locals"] if "name" in each)
    assert variables["dead"]["state"] == "optimized_away"
    (oop_map,) = (each for each in code["oop_maps"] if each["address"] == frame["pc"])
    assert {"kind": "oop", "sp_offset": variables["text"]["sp_offset"]} in oop_map["slots"]

    assert code == record(exhibited, f"print {frame['pc']}")
    assert code in records(exhibited, "livenmethods")
    first = record(exhibited, f"dis {code['instructions'][0]['address']} 1")
    assert first["kind"] == "bytes" and \
        [each["hex"] for each in first["instructions"]] == [code["instructions"][0]["hex"]]


def test_constants_and_objects_that_the_compiler_recorded(dead_exhibits):
    _, frame = frame_in(dead_exhibits, "locals-escape", "testapps.ExhibitLocals.outlinedEscape")
    code = named(each for each in records(dead_exhibits, "dumpcodecache")
                 if each.get("tier") == 4)[frame["name"]]
    (scope,) = (each for each in code["scopes"] if each["address"] == frame["pc"])
    (pair,) = (each for each in scope["frames"][0]["locals"] if each.get("name") == "pair")
    array = scope["objects"][pair["object"]]
    assert array["class"] == "long[]" and {"type": "long", "value": str(BIG)} in array["members"]


def test_registers_are_those_in_the_notes_of_the_core(dead_exhibits):
    context = record(dead_exhibits, "threadcontext coder")
    notes = binaries.tool("eu-readelf", "--notes", dead_exhibits.path)
    (note,) = (each for each in re.findall(r"PRSTATUS\n((?:    .*\n)+)", notes)
               if f" pid: {context['thread']['nid']}," in each)
    theirs, ours = dict(re.findall(r"([\w.]+): +(-?\w+)", note)), named(context["registers"])
    sp, pc = ("sp", "pc") if IS_AARCH64 else ("rsp", "rip")
    assert [number(ours[name]["value"]) for name in (sp, pc)] == \
        [number(theirs[name]) for name in (sp, pc)]
    assert ours[sp]["target"]["thread"]["name"] == "coder"
    assert ours[pc]["target"]["kind"] == "native"


def test_words_and_hits_are_what_is_in_memory(exhibited):
    hits = [each for each in records(exhibited, f"search threads {NEEDLE:#x}")
            if each.get("frame", {}).get("name") == "testapps.ExhibitCode.interpretedLeaf"]
    assert hits and all(word_at(exhibited, number(each["address"])) == NEEDLE and
                        each["thread"]["name"] == "coder" for each in hits)
    start = number(hits[0]["address"])
    words = [{"address": f"{start + 8 * index:#018x}", "value": f"{value:#018x}"} for index, value
             in enumerate(struct.unpack("<20Q", listings.read_bytes(exhibited, start, 160)))]
    assert records(exhibited, f"examine {start:#x}/20") == words
    verbose = records(exhibited, f"mem -v {start:#x}/20")
    assert "interpreter" in [each.pop("target", {}).get("kind") for each in verbose]
    assert verbose == words

    _, frame = frame_in(exhibited, "coder", "testapps.ExhibitCode.outlinedMixer")
    method = number(debugger.location(exhibited, number(frame["pc"]))["method"])
    hits = records(exhibited, f"search codecache {method:#x}")
    assert frame["name"] in [each.get("name") for each in hits]
    assert all(word_at(exhibited, number(each["address"])) == method for each in hits)


def test_frames(exhibited):
    method = "testapps.ExhibitLocals.outlinedTier3"
    depth, _ = frame_in(exhibited, "locals-c1", method)
    frame = record(exhibited, "thread locals-c1", f"frame {depth}")
    assert (frame["thread"]["name"], frame["number"], frame["name"]) == ("locals-c1", depth, method)
    variables = named(frame["locals"])
    assert (variables["big"]["value"], variables["text"]["text"]) == (str(BIG), "one")
    assert record(exhibited, "thread locals-c1", f"frame {depth}", "locals") == frame


def test_flags_agree_with_jcmd(live_exhibits):
    ours = named(records(live_exhibits, "flags"))
    theirs = re.findall(r"(?m)^ *(\w+) +(\w+) +:?= (\S*) +\{", live_exhibits.jcmd("VM.flags -all"))
    assert len(theirs) > 400
    for kind, name, value in theirs:
        assert ours[name]["type"] == kind
        if kind == "double":
            assert ours[name]["value"] == pytest.approx(float(value), abs=1e-6), name
        elif kind == "ccstr":
            assert ours[name].get("value", "") == value, name
        elif kind != "ccstrlist":
            assert json.dumps(ours[name]["value"]) == value, name
    assert record(live_exhibits, "flags ThreadStackSize") == {
        "name": "ThreadStackSize", "type": "intx", "value": 512, "origin": "command_line",
        "on_command_line": True}


def mode(target, *words):
    return debugger.json_lines(debugger.run(*words, *target.target, "--format", "json").stdout)


def test_jinfo_and_sysprops(any_jdk):
    with exhibits.start(any_jdk) as jvm:
        assert jvm.ask("layer properties") == "layered"
        (both,), (flags,) = mode(jvm, "jinfo"), mode(jvm, "jinfo", "--flags")
        assert records(jvm, "sysprops") == both["properties"]
        assert records(jvm, "flags -nd") == both["flags"]
    properties = named(both.pop("properties"))
    assert properties["exhibit.controls"]["value"] == "a\nb\x1b[31m"
    assert properties["exhibit.ключ"]["value"] == "日本語 😀"
    assert properties["exhibit.object"]["value_object"]["class"] == "int[]"
    assert both == flags and {"-Xmx32m", "-Xss512k"} <= set(flags["arguments"])


def test_counters_agree_with_jcmd(live_exhibits):
    jcmd = [live_exhibits.jdk.tool("jcmd"), "-J-Xint", str(live_exhibits.pid), "PerfCounter.print"]
    with live_exhibits.stopped():
        theirs = subprocess.check_output(jcmd, encoding="utf-8", timeout=TIMEOUT)
        ours = named(mode(live_exhibits, "jsnap", "--all"))
    assert {name: each["value"] for name, each in ours.items()} == {
        name: value[1:-1] if value[0] == '"' else int(value)
        for name, value in re.findall(r"(?m)^(?!sun.perfdata)([\w.]+)=(.*)$", theirs)}
    assert ours["sun.os.hrt.frequency"]["units"] == "hertz"
    assert named(mode(live_exhibits, "jsnap")).keys() == \
        {name for name, each in ours.items() if each.get("supported")} != set()


def test_what_is_not_a_result_stays_off_standard_output(any_jdk):
    with cores.small_jvm(any_jdk, "Parked", flags=["-XX:-UsePerfData"]) as jvm:
        result = debugger.run("jsnap", jvm.pid, "--format", "json")
        assert result.stdout == "" and "UsePerfData" in result.stderr
        for line in ("class no.Such", "inspect 8", "mem 8", "dis 8", "flags Nonsense", "type Zzz",
                     "frame 9999", "threadcontext nobody", "symbol 8", "print 8"):
            result = debugger.run("attach", jvm.pid, "-c", f"{line} --format json", status=1)
            assert result.stdout == "" and result.stderr.count("jhsdb-c: ") == 1, line
