"""The static program without the machine's libraries. `make test-static` tests its stacks."""
import json
import shutil
import subprocess

import pexpect
import pytest

from harness import cores, debugger, jdks, native_tools, shipping
from harness.binaries import tool
from harness.paths import BUILD, ROOT
from harness.privileges import needs_root
from harness.waiting import TIMEOUT

STATIC = BUILD / "jhsdb-c-static"
IN_EMPTY_ROOT = ROOT / "tests/packaging/in-empty-root"


def test_it_needs_no_loader():
    headers = tool("readelf", "--program-headers", "--wide", STATIC)
    assert "INTERP" not in headers and "GNU_RELRO" in headers and " RWE " not in headers
    assert not shipping.needed_libraries(STATIC)


@needs_root
def test_disassembly(parked):
    command = f"dis {native_tools.address_of(parked.pid, 'libjvm.so', 'JVM_MonitorWait'):#x} 32"
    expected = debugger.commands(parked, command)
    assert expected.count("\n") > 3
    assert tool(IN_EMPTY_ROOT, "attach", parked.pid, "-c", command) == expected


@needs_root
def test_prompt_without_a_terminal_database(parked):
    with pexpect.spawn(str(IN_EMPTY_ROOT), ["attach", str(parked.pid)], timeout=TIMEOUT,
                       encoding="utf-8", dimensions=(200, 200),
                       env=debugger.environment(TERM="xterm")) as prompt:
        prompt.expect_exact("hsdb> ")
        prompt.send("wher\tsleepe\t\r")
        prompt.expect_exact("void sleep")
        prompt.sendline("quit")
        prompt.expect(pexpect.EOF)
    parked.assert_unharmed()


@needs_root
def test_compressed_core_with_a_sysroot():
    with cores.scratch() as root, cores.small_jvm(jdks.find_jdk("system"), "Parked") as jvm:
        core = cores.kernel_core(jvm, root / "core")
        tool("zstd", "--quiet", "-1", core.path)
        (root / "var/tmp").mkdir(parents=True)
        shutil.copy(STATIC, root)
        script = ('mount --rbind -o ro --mkdir / "$0/host" && exec env -u TMPDIR chroot '
                  '"$0" /jhsdb-c-static stack --core /core.zst --sysroot /host --format json')
        dump = json.loads(tool("unshare", "--mount", "sh", "-c", script, root))
        assert dump == debugger.dump(core) and all(each["complete"] for each in dump["threads"])


@needs_root
@pytest.mark.parametrize("command", [["list"], ["stack", "1"]], ids=" ".join)
def test_root_without_proc_is_named_as_the_cause(tmp_path, command):
    shutil.copy(STATIC, tmp_path)
    result = subprocess.run(["unshare", "--pid", "--fork", "chroot", tmp_path, "/jhsdb-c-static",
                             *command], capture_output=True, text=True, timeout=TIMEOUT)
    assert result.returncode == 1 and "/proc is not mounted" in result.stderr


def test_it_starts_threads_where_clone3_is_refused(parked):
    dump = json.loads(tool(*debugger.refusing("EPERM", "clone3", "faccessat2", "openat2", "rseq"),
                           STATIC, "stack", parked.pid, "--format", "json"))
    assert len(dump["threads"]) > 20 and all(each["complete"] for each in dump["threads"])


def test_debuginfod_is_refused_with_the_reason(parked):
    result = subprocess.run([STATIC, "stack", str(parked.pid), "--lines"], capture_output=True,
                            env={"DEBUGINFOD_URLS": "file:///nowhere"}, text=True, timeout=TIMEOUT)
    assert result.returncode == 0 and "the static program loads no libraries" in result.stderr
