"""Names for the offsets in an hs_err file come only from the very files that the JVM had loaded."""
import re
import shutil

import pytest

from harness import binaries, crash_reports, debugger, jdk_copies, plugins, procfs
from harness.crash_reports import read
from harness.paths import ROOT

NAME = "libparser.so"
CHAIN = ["read_name", "read_member", "read_object", "parse"]


def build(directory, *flags):
    return plugins.build(directory / NAME, "nested_fault.c", "-fno-omit-frame-pointer", *flags)


def crash(jdk, directory, *flags):
    """The JVM loads a stripped copy, which is then gone. The one with symbols is in `kept`."""
    shipped = directory / NAME
    shutil.copy(build(directory / "kept", *flags), shipped)
    binaries.strip(shipped)
    report = crash_reports.write(jdk, directory / "hs_err.log", ["Faults", str(shipped), "parse"],
                                 "call")
    shipped.unlink()
    assert "read_member" not in report.text
    return report


@pytest.fixture(scope="module")
def report(jdk, tmp_path_factory):
    return crash(jdk, tmp_path_factory.mktemp("parser"))


@pytest.fixture
def kept(report):
    return report.path.parent / "kept"


def test_a_missing_library_is_named_as_such(report):
    reading = read(report.path)
    assert {*reading.names_in(NAME)} <= {None, "parse"}
    assert f"{report.path.parent / NAME} was not found" in reading.text


def test_the_same_file_gives_names_and_lines(report, kept, tmp_path):
    copy = tmp_path / report.path.parent.relative_to("/") / NAME
    copy.parent.mkdir(parents=True)
    shutil.copy(kept / NAME, copy)
    lines = (ROOT / "testapps/plugins/nested_fault.c").read_text().split("\n")
    for options in (["--lib-path", kept], ["--sysroot", tmp_path, "--lines"]):
        reading = read(report.path, *options)
        assert reading.names_in(NAME) == CHAIN and f"the JVM's {NAME}" not in reading.text
        assert "// the fault" in lines[reading.frames[0]["line"] - 1]


def test_a_debug_file_is_used(report, kept, tmp_path):
    shutil.copy(kept / NAME, tmp_path / NAME)
    binaries.split_debug_info(tmp_path / NAME, tmp_path / "parser.debug", link=True)
    assert read(report.path, "--lib-path", tmp_path).names_in(NAME) == CHAIN


@pytest.mark.parametrize("flag", ["-DSHIFTED", "-DGROWN", "-DIN_LIBC", "-O0"])
def test_another_build_gives_no_names(report, kept, tmp_path, flag):
    other = build(tmp_path, flag)
    reading = read(report.path, "--lib-path", tmp_path)
    assert {*reading.names_in(NAME)} <= {None, "parse"}
    assert f"{other} is not the JVM's {NAME}" in reading.text
    assert read(report.path, "--lib-path", f"{tmp_path}:{kept}").names_in(NAME) == CHAIN
    result = debugger.run("annotate", "--lib-path", tmp_path, stdin=report.text)
    assert f"in {NAME}>" not in result.stdout and f"{other} is not the JVM's" in result.stderr


@pytest.mark.parametrize("frames", ["-fno-omit-frame-pointer", "-fomit-frame-pointer"])
def test_return_addresses_identify_a_library_that_only_called(jdk, tmp_path, frames):
    report = crash(jdk, tmp_path, "-DIN_LIBC", frames)
    build(tmp_path / "other", "-DIN_LIBC", "-DSHIFTED", frames)
    other = read(report.path, "--lib-path", tmp_path / "other")
    assert {*other.names_in(NAME)} <= {None, "parse"} and f"the JVM's {NAME}" in other.text
    reading = read(report.path, "--lib-path", tmp_path / "kept")
    assert reading.names_in(NAME) == CHAIN
    assert re.search(rf"libc[-.].*, called by read_name .* of {NAME}", reading.text)


def test_a_library_is_found_by_the_link_that_loaded_it(report, kept, tmp_path):
    shutil.copy(kept / NAME, tmp_path / f"{NAME}.1.3")
    (tmp_path / "log").write_text(report.text.replace(f"/{NAME}", f"/{NAME}.1.3"))
    names = [frame.get("name") for frame in read(tmp_path / "log", "--lib-path", tmp_path).frames]
    assert names[:4] == CHAIN


def test_a_name_that_two_libraries_have_is_not_guessed(report, kept):
    twin = f"Dynamic libraries:\n10000-11000 r-xp 00000000 08:01 5 /other/{NAME}\n"
    result = debugger.run("annotate", "--lib-path", kept,
                          stdin=report.text.replace("Dynamic libraries:\n", twin))
    assert not re.search(rf"\[{NAME}\+\w+\] <", result.stdout)
    assert f"{NAME} is ambiguous" in result.stderr


def test_a_banner_proves_nothing(report, kept, tmp_path):
    (tmp_path / "banner").write_text(report.banner)
    reading = read(tmp_path / "banner", "--lib-path", kept)
    assert reading.names_in(NAME) == [None] and "could not be shown to be" in reading.text


def test_libjvm_is_known_by_its_version(jdk, tmp_path):
    report = crash_reports.write(jdk, tmp_path / "log", ["Crash"], "jni")
    version = report.field(r"vm_info: (.*)")
    bare = re.sub(r"(\[libjvm.so\+\w+\]).*", r"\1", report.text)
    (tmp_path / "same").write_text(bare)
    (tmp_path / "other").write_text(bare.replace(version, version.replace("built on", "built at")))
    same, other = read(tmp_path / "same"), read(tmp_path / "other")
    assert same.names_in("libjvm.so") == read(report.path).names_in("libjvm.so") != []
    assert {*other.names_in("libjvm.so")} == {None} and "another build of the JVM" in other.text


def test_annotate_needs_no_target(report, kept):
    result = debugger.run("annotate", "--lib-path", kept, stdin=report.text)
    frames = result.stdout.partition("Native frames:")[2]
    named = re.findall(rf"(?m)^C  \[{NAME}\+\w+\] <(\w+)", frames)
    assert named in (CHAIN, [CHAIN[0], *CHAIN[2:]])  # the JVM may miss the caller of a leaf
    assert re.search(r" at pc=0x\w+ <read_name\+", result.stdout)
    assert f"{kept / NAME} is the JVM's {NAME}" in result.stderr
    assert len(result.stdout.split("\n")) == len(report.text.split("\n"))
    assert "[unchecked]" not in re.search(rf"\[{NAME}.*", frames)[0]
    assert debugger.run("annotate", "--core", report.path, "--lib-path", kept,
                        stdin=report.text).stdout == result.stdout


def test_annotate_keeps_two_reports_apart(report, kept):
    other = re.sub(r"(?m)^((?:=>| *)0x\w+: +)\w\w ", r"\1cc ", report.text)
    other = re.sub(r"(?m)^((?:=>| *)0x\w+: +)\w{8} ", r"\1cccccccc ", other)
    result = debugger.run("annotate", "--lib-path", kept, "--format", "json",
                          stdin=other + report.text)
    lines = [each["input_line"] for each in debugger.json_lines(result.stdout)
             if each["module"] == NAME]
    assert lines and min(lines) > other.count("\n")


def offset_of(library, name):
    return int(re.search(rf"(?m)^(\w+) . {name}$", binaries.tool("nm", library))[1], 16)


def test_annotate_marks_a_file_that_it_cannot_check(kept):
    offset = offset_of(kept / NAME, "read_member") + 4
    text = f"[{NAME}+{offset:#x}] at {NAME}+{offset:#x}, {kept / NAME}+{offset:#x}\r\n"
    label = r" <read_member\+0x4 \(nested_fault.c:\d+\) in libparser.so> \[unchecked\]"
    result = debugger.run("annotate", "--lib-path", kept, stdin=text)
    assert re.subn(label, "", result.stdout) == (text.replace("\r", ""), 3)
    assert f"{kept / NAME} could not be shown to be" in result.stderr
    # This machine's own libc is not what a stranger's log means.
    result = debugger.run("annotate", stdin="libc.so.6+0x90000 [libnone.so+0x10]\n")
    assert "<" not in result.stdout and "libc.so.6 was not found" in result.stderr


def test_annotate_finds_libjvm_in_a_jdk_or_a_target(jdk, parked):
    libjvm = jdk_copies.libjvm(jdk)
    exports = binaries.tool("nm", "-D", libjvm)
    offset = int(re.search(r"(\w+) T JNI_CreateJavaVM", exports)[1], 16) + 1
    word = f"libjvm.so+{offset:#x}"
    for options in (["--exe", jdk.tool("java")], ["--lib-path", jdk.home], parked.target):
        result = debugger.run("annotate", *options, stdin=f"V  [{word}]\n{word}")
        assert re.findall(r"(\S+) <JNI_CreateJavaVM\+0x1 ", result.stdout) == [f"[{word}]", word]
        assert "server/libjvm.so" in result.stderr
    # The first piece of a long text ends within the library's name.
    text = " " * (2 ** 21 - 5) + word
    assert "<JNI_CreateJavaVM" in debugger.run("annotate", parked.pid, stdin=text).stdout


def test_findpc_takes_addresses_as_logs_have_them(parked):
    address = next(each.begin for each in procfs.mappings(parked.pid) if "libjvm" in each.path)
    forms = ["pc={}", "[{}]", "<{}>", "{}:", "(sp={})", "RIP={},", "[{}]:"]
    text = "\r\n".join(form.format(hex(address)) for form in forms)
    answers = debugger.json_lines(
        debugger.run("findpc", parked.pid, "-", "--format", "json", stdin=text).stdout)
    assert [int(each["address"], 16) for each in answers] == [address] * len(forms)
    assert "pid=1234" in debugger.run("findpc", parked.pid, "-", stdin="pid=1234", status=1).stderr
