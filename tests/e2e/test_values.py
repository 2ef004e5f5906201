"""Values that are easy to misprint: text with NULs, quotes and backslashes, and dead zeros."""
import re

import pytest

from harness import cores, debugger, exhibits, stacks

TEXT = "nul\0 \"quoted\" back\\n 'single'\n"
QUOTED = r'''"nul\x00 \"quoted\" back\\n 'single'\n"'''


@pytest.fixture(scope="module")
def escapes(jdk):
    with cores.small_jvm(jdk, "Escapes", flags=[r'-XX:ErrorFile=a"b\c']) as jvm:
        yield jvm


def variables(jvm, thread, method):
    dump = debugger.dump(jvm, "--locals")
    frame = stacks.frame_named(stacks.thread_named(dump, thread), method)
    return frame["kind"], {each["name"]: each for each in frame["locals"]}


def test_variables(escapes):
    _, found = variables(escapes, "nul\0name", "testapps.Escapes.stay")
    assert found["text"]["text"] == TEXT
    assert [found[name]["value"] for name in ("quote", "backslash")] == [r"'\''", r"'\\'"]
    text = debugger.run("stack", escapes.pid, "--locals", "--thread", r"nul\x00name").stdout
    assert r'"nul\x00name" #' in text
    assert f" text = {QUOTED} @ 0x" in text
    assert "char quote = '\\''\n" in text and "char backslash = '\\\\'\n" in text


def test_objects(escapes):
    _, found = variables(escapes, "nul\0name", "testapps.Escapes.stay")
    (fields,) = exhibits.answers(escapes, f"inspect {found['this']['address']}")
    assert f"\nlatin: {QUOTED} @ 0x" in fields and f'\nwide: "€{QUOTED[1:]} @ 0x' in fields
    array = re.search(r"letters: .* (0x\w+)", fields)[1]
    letters, place = exhibits.answers(escapes, f"inspect {array}",
                                      f"findpc {found['text']['address']}")
    assert letters.splitlines()[-4:] == [r"0: '\''", r"1: '\\'", "2: '\"'", r"3: '\u0000'"]
    assert f" bytes: {QUOTED} @ 0x" in place


def test_settings(escapes):
    properties, flag = exhibits.answers(escapes, "sysprops", "flags ErrorFile")
    assert r'''escapes\x00\\ = nul\x00 "quoted" back\\n 'single'\n''' in properties.splitlines()
    (text,) = exhibits.answers(escapes, "sysprops --format json")
    assert {"schema": 1, "name": "escapes\0\\", "value": TEXT} in debugger.json_lines(text)
    assert flag == r'ErrorFile = "a\"b\\c" command line' + "\n"


def test_constants(escapes):
    (line,) = exhibits.answers(escapes, "class testapps.Escapes")
    (page,) = exhibits.answers(escapes, f"print {line.split('@')[1].strip()}")
    pool, code = exhibits.answers(escapes, "print " + re.findall(r"@(0x\w+)", page)[-1],
                                  "jdis " + re.search(r"<init>\(\) @(0x\w+)", page)[1])
    assert f" JVM_CONSTANT_String {QUOTED} \n" in pool and f" JVM_CONSTANT_Utf8 {QUOTED} \n" in pool
    assert f"<String {QUOTED}>" in code


def test_a_zero_is_doubted_only_where_the_frame_may_have_been_compiled(jdk):
    """At tier 1, the inlined method has no profile to show for it, and its counters stay at 0."""
    flags = ["-Xbatch", "-XX:TieredStopAtLevel=1", "-XX:CompileCommand=quiet",
             "-XX:CompileCommand=compileonly,testapps/Zeros*.*",
             "-XX:CompileCommand=exclude,testapps/Zeros.interpreted*",
             "-XX:CompileCommand=dontinline,testapps/Zeros.outlined*"]
    with cores.small_jvm(jdk, "Zeros", flags=flags) as jvm:
        _, cold = variables(jvm, "cold", "testapps.Zeros.cold")
        kind, inlined = variables(jvm, "inlined", "testapps.Zeros.inlinedOnce")
    assert [(each["value"], each["state"]) for each in cold.values()] == \
        [("0", "known"), ("null", "known")]
    lost = inlined["lost"]
    assert (kind, lost["value"], lost["note"]) == ("interpreted", "0", "or optimized away")
