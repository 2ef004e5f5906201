"""A core that is compressed, or on a pipe, gives the answer of the plain one."""
import contextlib
import os
import signal
import subprocess
from pathlib import Path

import pexpect
import pytest

from harness import core_checks, cores, debugger
from harness.core_checks import assert_warns, dump_and_warnings, refusal
from harness.core_layout import overwrite
from harness.cores import Core
from harness.paths import PROGRAM
from harness.waiting import TIMEOUT, wait_until

MIB = 2**20
TOOLS = ["zstd -1", "gzip -1", "xz -0", "lz4 -1", "bzip2 -1"]


@pytest.fixture(scope="module")
def core(any_jdk):
    with cores.scratch() as directory:
        with cores.small_jvm(any_jdk, "Crowd", "1", "3", flags=(
                "-Xint", "-Xmx8m", "-XX:+UseSerialGC", "-XX:ReservedCodeCacheSize=4m")) as jvm:
            taken = cores.kernel_core(jvm, directory / "core")
        yield taken


@pytest.fixture(scope="module")
def whole(core):
    return debugger.dump(core)


@pytest.fixture
def folder(monkeypatch):
    with cores.scratch() as directory:
        (directory / "scratch").mkdir()
        monkeypatch.setenv("TMPDIR", str(directory / "scratch"))
        yield directory
        assert not list((directory / "scratch").iterdir())


def pack(tool, data):
    return subprocess.run([*tool.split(), "-c"], input=data, check=True,
                          stdout=subprocess.PIPE).stdout


def packed(core, tool):
    """In two members, as parallel compressors write it, and under a name that gives no hint."""
    path = core.path.with_name(tool.replace(" ", ""))
    if not path.exists():
        data = core.path.read_bytes()
        path.write_bytes(pack(tool, data[:MIB + 7]) + pack(tool, data[MIB + 7:]))
    return Core(path)


def shell(script, *arguments):
    return subprocess.run(["bash", "-c", script, PROGRAM, *arguments], text=True, timeout=TIMEOUT,
                          capture_output=True, stdin=subprocess.DEVNULL)


@pytest.mark.parametrize("tool", [*TOOLS, "lz4 -BD -B4", "pzstd -1"])
def test_compressed(core, whole, folder, tool):
    dump, warnings = dump_and_warnings(packed(core, tool))
    core_checks.assert_same_threads(dump, whole)
    assert warnings == dump_and_warnings(core)[1]


@pytest.mark.parametrize("tool", [None, "zstd -1"])
@pytest.mark.parametrize("script", [
    'cat "$1" | STACK -', 'cat "$1" | STACK /dev/stdin', 'STACK - <"$1"', 'STACK <(cat "$1")',
    'mkfifo "$2"; STACK "$2" & cat "$1" >"$2"; wait $!',
    '{ dd bs=1 count=20 status=none; cat; } <"$1" | STACK -'])
def test_pipe(core, whole, folder, tool, script):
    result = shell(script.replace("STACK", '"$0" stack --format json --core'),
                   (packed(core, tool) if tool else core).path, folder / "fifo")
    assert result.returncode == 0, result.stderr
    core_checks.assert_same_threads(*debugger.json_lines(result.stdout), whole)


@pytest.mark.parametrize("command", ["attach", "annotate", "findpc -"])
def test_standard_input_serves_only_one_purpose(core, command):
    result = shell(f'"$0" {command} --core - <"$1"', core.path)
    assert result.returncode == 1 and "cannot both come from standard input" in result.stderr


def test_endless_pipe_of_something_else(folder):
    result = shell('cat /dev/zero | "$0" stack --core -')
    assert result.returncode == 1 and "standard input is not a core" in result.stderr


@pytest.mark.parametrize("tool", TOOLS)
def test_stream_that_is_cut_short_is_a_truncated_core(core, whole, folder, tool):
    source = packed(core, tool)
    cut = cores.copy(source, folder / "cut", source.path.stat().st_size // 2)
    dump, warnings = dump_and_warnings(cut)
    assert_warns(warnings, "is cut short")
    assert_warns(warnings, "truncated")
    assert ({thread["nid"]: thread["frames"][0]["pc"] for thread in dump["threads"]}
            == {thread["nid"]: thread["frames"][0]["pc"] for thread in whole["threads"]})
    assert "cut short" in refusal(cores.copy(source, folder / "cut", 9))


@pytest.mark.parametrize("tool", TOOLS)
def test_damage_is_never_silent(core, folder, tool):
    damaged = cores.copy(packed(core, tool), folder / "damaged")
    data = damaged.path.read_bytes()
    middle = len(data) // 2
    overwrite(damaged.path, middle, bytes(byte ^ 0x10 for byte in data[middle:middle + 9]))
    assert subprocess.run([tool.split()[0], "-t", damaged.path], capture_output=True).returncode
    assert "stream of" in debugger.run("stack", *damaged.target, status=None).stderr


def scratch_files(pid, folder):
    found = []
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            if os.readlink(link).startswith(str(folder / "scratch")):
                found.append(link.stat())
    return found


def test_scratch_file_is_sparse_private_and_nameless(core, folder):
    with pexpect.spawn(str(PROGRAM), ["attach", *packed(core, "zstd -1").target],
                       timeout=TIMEOUT) as session:
        session.expect("Opened the core")
        (status,) = scratch_files(session.pid, folder)
    data = core.path.read_bytes()
    used = sum(4096 for at in range(0, len(data), 4096) if data[at:at + 4096].strip(b"\0"))
    assert (status.st_size, status.st_nlink, status.st_mode & 0o777) == (len(data), 0, 0o600)
    assert status.st_blocks * 512 < used + MIB < len(data) * 0.9


def test_progress_and_interrupt_while_a_pipe_stalls(core, folder, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    os.mkfifo(folder / "fifo")
    with pexpect.spawn(str(PROGRAM), ["stack", "--core", str(folder / "fifo")],
                       timeout=TIMEOUT) as session, \
            open(folder / "fifo", "wb", buffering=0) as fifo, open(core.path, "rb") as source:
        def shows_progress():
            fifo.write(source.read(4096))
            return session.expect([r"Reading: \d+ MiB", pexpect.TIMEOUT], timeout=0.05) == 0

        wait_until(shows_progress, "progress is shown")
        session.sendintr()
        session.expect(pexpect.EOF)
    assert session.signalstatus == signal.SIGINT


@pytest.mark.parametrize("limit, reason", [
    ('mount -t tmpfs -o size=2m none "$TMPDIR"', "No space left"),
    ('mount -t tmpfs -o ro none "$TMPDIR"', "Read-only"), ("ulimit -f 1000", "too large")])
def test_no_room(core, folder, limit, reason):
    result = shell('unshare -rm bash -c "$1" "$0" "$2"', f'{limit} && "$0" stack --core "$1"',
                   packed(core, "zstd -1").path)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1 and not result.stdout
    assert reason in line and "set TMPDIR" in line and str(folder / "scratch") in line


def test_only_a_compressed_core_needs_libarchive(core, whole, folder, monkeypatch):
    (folder / "libarchive.so.13").touch()
    compressed = packed(core, "zstd -1")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(folder))
    core_checks.assert_same_threads(debugger.dump(core), whole)
    assert "needs libarchive" in refusal(compressed)
