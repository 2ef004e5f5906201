"""Files that are not usable cores: status 1, and a line that says what they are."""
import re
import shlex
import signal
import struct
import subprocess

import pytest

from harness import cores, debugger
from harness.core_checks import refusal
from harness.core_layout import overwrite
from harness.cores import Core
from harness.paths import PROGRAM
from harness.waiting import TIMEOUT

ET_CORE = 4


@pytest.fixture(scope="module")
def core(any_jdk):
    with cores.scratch() as directory:
        with cores.small_jvm(any_jdk, "Crowd", "1", "3", flags=(
                "-Xint", "-Xmx8m", "-XX:+UseSerialGC", "-XX:ReservedCodeCacheSize=4m")) as jvm:
            taken = cores.kernel_core(jvm, directory / "core")
        yield taken


@pytest.fixture
def folder():
    with cores.scratch() as directory:
        yield directory


def assert_refused(path, *phrases):
    line = refusal(Core(path))
    assert str(path) in line
    for phrase in phrases:
        assert phrase in line.replace(str(path), "")


def test_no_such_file(folder):
    assert_refused(folder / "core", "such file")


def test_empty_file(folder):
    (folder / "core").touch()
    assert_refused(folder / "core", "empty")


def test_directory(folder):
    assert_refused(folder, "directory")


def test_device():
    assert_refused("/dev/zero", "device")


def test_text_file(folder):
    (folder / "core").write_text("# A fatal error has been detected\n" * 200)
    assert_refused(folder / "core", "not a core")


def test_executable():
    assert_refused(PROGRAM, "not a core")


def test_core_that_is_not_of_a_jvm(folder):
    cores.require_kernel_cores()
    with subprocess.Popen(["cat"], cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          bufsize=0) as cat:
        cat.stdin.write(b"started\n")
        cat.stdout.readline()
        cores.allow_kernel_core(cat.pid)
        cat.send_signal(signal.SIGABRT)
        cat.wait(TIMEOUT)
    assert "JVM" in refusal(cores.collect(folder, folder / "cat.core"))


def test_32_bit_core(folder):
    identity, i386 = b"\x7fELF\x01\x01\x01".ljust(16, b"\0"), 3
    header = struct.pack("<16sHHIIIIIHHHHHH", identity, ET_CORE, i386, 1, 0, 52, 0, 0, 52, 32, 1,
                         0, 0, 0)
    (folder / "core").write_bytes(header.ljust(4096, b"\0"))
    assert_refused(folder / "core", "32-bit")


@pytest.mark.parametrize("name, byte_order, machine", [
    ("riscv", "little", 243), ("ppc64|powerpc", "little", 21), ("s390", "big", 22)])
def test_core_of_another_architecture(core, folder, name, byte_order, machine):
    foreign = cores.copy(core, folder / "core")
    overwrite(foreign.path, 5, b"\x01" if byte_order == "little" else b"\x02")
    overwrite(foreign.path, 16, ET_CORE.to_bytes(2, byte_order) + machine.to_bytes(2, byte_order))
    assert re.search(name, refusal(foreign).lower().replace("-", ""))


def test_apport_report_gets_the_command_that_unpacks_it(folder):
    path = folder / "it's java.0.crash"
    path.write_text("ProblemType: Crash\nArchitecture: amd64\nCoreDump: base64\n H4sICAAAAAAC\n")
    (command,) = re.findall("`(.*)`", refusal(Core(path)))
    assert shlex.split(command) == ["apport-unpack", str(path), "unpacked"]


def test_tar_archive(folder):
    subprocess.run(["tar", "-czf", folder / "core.tgz", "-C", PROGRAM.parent, PROGRAM.name],
                   check=True)
    assert_refused(folder / "core.tgz", "tar archive", "--core -")


@pytest.mark.parametrize("arguments", [
    ["--core"], ["--exe", "java"], ["--sysroot", "/"], ["1", "--lib-path", "/"]])
def test_core_options_need_a_core(arguments):
    assert "--core" in debugger.run("stack", *arguments, status=2).stderr
