"""`annotate`, on the JVM's own reports, whose other words say what each address is."""
import re
import subprocess

import pytest

from harness import cores, debugger, procfs, stacks
from harness.jvm import Jvm
from harness.waiting import TIMEOUT


@pytest.fixture(scope="module")
def jvm(system_jdk):
    with Jvm(system_jdk, "Parked", flags=["-XX:NativeMemoryTracking=detail"]) as jvm:
        yield jvm


@pytest.fixture(scope="module")
def known(jvm):
    """An address, and its label."""
    thread = stacks.thread_named(debugger.dump(jvm), "sandwich")
    address = int(stacks.frame_named(thread, "sandwich_lower")["pc"], 16)
    label = annotate(jvm, f"{address:#x}".encode()).split(b" ", 1)[1]
    assert re.fullmatch(rb"<sandwich_lower\+0x\w+ \(sandwich.c:\d+\) in libtestapps.so>", label)
    return address, b" " + label


def annotate(target, text):
    return subprocess.run(debugger.command_line("annotate", *target.target), input=text, check=True,
                          stdout=subprocess.PIPE, env=debugger.environment(),
                          timeout=TIMEOUT).stdout


def test_hs_err_file_with_its_core(system_jdk):
    cores.require_kernel_cores()
    with cores.scratch() as directory, cores.small_jvm(system_jdk, "Crash") as jvm:
        core, report = cores.crash_core(jvm, "jni", directory / "core")
        text = annotate(core, report.encode()).decode()
    assert re.search(r" at pc=0x\w+ <crash_store\S* \(crash.c:\d+\) in libtestapps.so>", text)
    name = re.search(r'Current thread \(0x\w+ <JavaThread "(.*?)">\):  JavaThread "(.*?)"', text)
    assert name[1] == name[2] and re.search(rf' sp=0x\w+ <stack of "{name[1]}">', text)
    assert len(text.splitlines()) == len(report.splitlines())


def test_call_sites_of_native_memory_tracking(jvm):
    text = annotate(jvm, jvm.jcmd("VM.native_memory", "detail").encode()).decode()
    sites = re.findall(r"^\[0x\w+ <(.*)\+(0x\w+) in libjvm.so>\] ?(.*)\+(0x\w+)$", text, re.M)
    assert len(sites) > 0.9 * len(re.findall(r"^\[0x[^-\n]*\].*\+0x", text, re.M)) > 500
    assert all(ours == theirs for _, ours, _, theirs in sites)
    # One function can have several names, as when the linker folds identical ones.
    assert sum(ours == theirs for ours, _, theirs, _ in sites) > 0.95 * len(sites)


def test_all_else_is_copied_as_it_is(jvm, known):
    address, label = known
    spellings = [f"{address:#x}", f"{address:#018x}", f"0X{address:X}", f"{address:x}",
                 f"\x1b[1;34m{address:#x}"]
    untouched = (f"x{address:x} {address:x}g {address:#x}00000 0x10 0xdeadbeef0 face decade "
                 "1700000000000\x1b[1m\t").encode() + b"\xff\x00\r\n\r\n"
    text = "".join(f"[{each}|]\r\n" for each in spellings).encode("utf-8-sig") + untouched
    assert annotate(jvm, text.replace(b"|", b"")) == text.replace(b"|", label)
    assert annotate(jvm, b"") == b""


def test_no_address_is_lost_between_pieces(jvm, known):
    address, label = known
    word, piece = b"%#x" % address, 2 ** 21
    # The first boundary falls inside an address, and the second just before the end of a word.
    text = b"." * (piece - 5) + word + b"| " + b"g" * (piece - len(word) - 1) \
        + word + b" " + word + b"|"
    assert annotate(jvm, text.replace(b"|", b"")) == text.replace(b"|", label)


def test_a_slow_writer_is_answered_at_once_and_the_jvm_is_free_meanwhile(jvm, known):
    address, label = known
    with debugger.start("annotate", jvm.pid, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                        bufsize=0) as process:
        word = b"%#x" % address
        process.stdin.write(word + b"\n" + word[:9])
        assert process.stdout.readline() == word + label + b"\n"
        assert procfs.is_free(jvm.pid)
        assert process.communicate(word[9:], timeout=TIMEOUT)[0] == word + label


def test_a_file_as_an_operand_gets_a_hint(jvm):
    assert "standard input" in debugger.run("annotate", jvm.pid, "hs_err.log", status=2).stderr
