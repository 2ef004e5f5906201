"""Every file that we write appears whole or not at all."""
import os
import shlex
import stat
import subprocess

import pexpect
import pytest

from harness import debugger, machine, procfs
from harness.jvm import Jvm
from harness.privileges import needs_root
from harness.waiting import TIMEOUT, wait_until

PAGE = 4096
OLD = "old\n" * 10
# Each writes more than a page to the file `out`.
WRITERS = {
    "sample": "sample PID --mode wall --duration 50ms --format html -o out",
    "perfmap": "perfmap PID -o out",
    "redirection": "attach PID -c 'jstack > out'",
}
APPENDER = "attach PID -c 'jstack >> out'"

# Without it a nameless file cannot be given a name, just as if there were no O_TMPFILE.
NO_NAMELESS_FILES = ["sh", "-c", 'mount -t tmpfs none /proc/$$/fd && exec "$0" "$@"']
NO_OVERRIDE = ["setpriv", "--bounding-set=-dac_override,-fowner,-chown"]


@pytest.fixture(scope="module")
def jvm(system_jdk):
    with Jvm(system_jdk, "Parked") as jvm:
        yield jvm


def words(command, jvm):
    return shlex.split(command.replace("PID", str(jvm.pid)))


class Disk:
    """A small tmpfs, in a mount namespace that lasts as long as a process of ours."""

    def __init__(self, keeper, folder):
        self.enter = ["nsenter", f"--target={keeper.pid}", "--mount", "env", f"--chdir={folder}"]

    def shell(self, script):
        return subprocess.run([*self.enter, "sh", "-ec", script], check=True, timeout=TIMEOUT,
                              stdout=subprocess.PIPE, encoding="utf-8").stdout

    def fill(self):
        """Leaves one page free."""
        self.shell(f"head -c {PAGE} /dev/zero >room; ! cat /dev/zero >filler 2>&-; rm room")

    def run(self, arguments, prefix=(), **options):
        return debugger.run(*arguments, prefix=[*self.enter, *prefix], **options)


@pytest.fixture
def disk(tmp_path):
    script = 'mount -t tmpfs -o size=2m none "$0" && echo mounted && cat'
    with subprocess.Popen(["unshare", "--mount", "sh", "-c", script, tmp_path],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as keeper:
        assert keeper.stdout.readline() == b"mounted\n"
        disk = Disk(keeper, tmp_path)
        disk.shell(f"printf '{OLD}' >out")
        yield disk


@needs_root
@pytest.mark.parametrize("command", [*WRITERS.values(), APPENDER], ids=[*WRITERS, "append"])
def test_a_full_disk_leaves_the_old_file_or_none(jvm, disk, command):
    disk.fill()
    assert "No space left" in disk.run(words(command, jvm), status=1).stderr
    assert disk.shell("ls -A; cat out") == "filler\nout\n" + OLD
    disk.shell("rm out; truncate --size=+4096 filler; fallocate --length=$(wc -c <filler) filler")
    assert "No space left" in disk.run(words(command, jvm), status=1).stderr
    assert disk.shell("ls -A") == "filler\n"


@needs_root
@pytest.mark.parametrize("setting, prefix", [
    ("true", NO_NAMELESS_FILES), ("mount --bind out out", []), ("chmod 555 .", NO_OVERRIDE),
    ("chown nobody . out; chmod 666 out; chmod 1777 .", NO_OVERRIDE)],
    ids=["no nameless files", "bind mount", "closed folder", "sticky folder"])
def test_awkward_places_work_and_survive_a_full_disk(jvm, disk, setting, prefix):
    disk.shell(setting)
    disk.fill()
    command = words(WRITERS["redirection"], jvm)
    assert "No space left" in disk.run(command, prefix, status=1).stderr
    assert disk.shell("ls -A; cat out") == "filler\nout\n" + OLD
    disk.shell("rm filler")
    disk.run(command, prefix)
    assert disk.shell("cat out").count("testapps.Parked.recurse") > 300
    disk.run(["clhsdb", "-c", "echo > out"], prefix)
    assert disk.shell("ls -A; cat out") == "out\necho is false\n"


@needs_root
def test_a_heap_dump_without_nameless_files(jvm, disk):
    command = ["jmap", jvm.pid, "--binaryheap", "--gz", 1]
    disk.run(command, NO_NAMELESS_FILES)
    assert disk.shell("gzip --test heap.bin.gz; ls -A; rm heap.bin.gz") == "heap.bin.gz\nout\n"
    disk.fill()
    assert "No space left" in disk.run(command, NO_NAMELESS_FILES, status=1).stderr
    assert disk.shell("ls -A") == "filler\nout\n"


@needs_root
def test_the_history_gets_no_part_of_a_line(disk):
    # The last thousand almost fill a page, so only the start of the next line has room.
    lines = "".join(f"{number:0{machine.PAGE_SIZE // 1000 - 1}}\n" for number in range(1010))
    disk.shell(f"printf '{lines}' >out")
    disk.fill()
    program, *arguments = [*disk.enter, *debugger.command_line("clhsdb")]
    with pexpect.spawn(program, arguments, timeout=TIMEOUT,
                       env=debugger.environment(JHSDB_C_HISTORY="out", TERM="dumb")) as terminal:
        terminal.expect_exact("hsdb> ")
        disk.shell("! cat /dev/zero >>filler 2>&-")
        terminal.sendline("echo # " + "long " * 120)
        terminal.expect_exact("echo is false")
    assert disk.shell("cat out").split() == lines.split()[-1000:]


@pytest.mark.parametrize("command", WRITERS.values(), ids=WRITERS)
def test_permissions_and_owner_are_kept(jvm, tmp_path, command):
    path = tmp_path / "out"
    path.write_text(OLD)
    path.chmod(0o640)
    owner = (12, 34) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(path, *owner)
    with path.open() as reader:
        debugger.run(*words(command, jvm), cwd=tmp_path)
        assert reader.read() == OLD
    after = path.stat()
    assert (stat.S_IMODE(after.st_mode), after.st_uid, after.st_gid) == (0o640, *owner)
    assert after.st_size > PAGE and os.listdir(tmp_path) == ["out"]


def test_links_are_followed_even_to_nothing(system_jdk, tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "out").symlink_to("folder/link")
    (tmp_path / "folder/link").symlink_to("real")
    for command, text in [("echo > out", "echo is false\n"),
                          ("verbose > out", "verbose is false\n"),
                          ("echo >> out", "verbose is false\necho is false\n")]:
        debugger.run("clhsdb", "-c", command, cwd=tmp_path)
        assert (tmp_path / "folder/real").read_text() == text and (tmp_path / "out").is_symlink()


def test_descriptors_pipes_and_devices_are_written_through(jvm, tmp_path):
    command = ["perfmap", jvm.pid, "-o"]
    with (tmp_path / "open").open("w+") as file:
        debugger.run(*command, f"/dev/fd/{file.fileno()}", pass_fds=[file.fileno()])
        assert "Interpreter" in file.read()
    os.mkfifo(tmp_path / "pipe")
    with debugger.start(*command, tmp_path / "pipe"):
        assert "Interpreter" in (tmp_path / "pipe").read_text()
    debugger.run(*command, "/dev/null")
    assert (tmp_path / "pipe").is_fifo() and stat.S_ISCHR(os.stat("/dev/null").st_mode)


@pytest.mark.parametrize("has_old", [True, False])
@pytest.mark.parametrize("command, least_written", [
    ("sample PID --duration 1h -o out", 0),
    ("attach PID -c resume -c 'stack --count 100000 --interval 10ms > out'", PAGE)],
    ids=["sample", "redirection"])
def test_being_killed_leaves_no_trace(jvm, tmp_path, command, least_written, has_old):
    if has_old:
        (tmp_path / "out").write_text(OLD)
    with debugger.start(*words(command, jvm), cwd=tmp_path) as process:
        wait_until(lambda: any(size >= least_written
                               for size in procfs.sizes_of_open_files(process.pid, tmp_path)),
                   "it is under way")
    assert [path.read_text() for path in tmp_path.iterdir()] == [OLD] * has_old


@pytest.mark.parametrize("format", ["json", "folded"])
def test_a_series_that_is_ended_keeps_its_whole_dumps(jvm, tmp_path, format):
    command = f"stack --count 100000 --interval 1ms --format {format} > out"
    program, *arguments = debugger.command_line("attach", jvm.pid)
    with pexpect.spawn(program, arguments, timeout=TIMEOUT, cwd=tmp_path,
                       env=debugger.environment(JHSDB_C_HISTORY="")) as terminal:
        terminal.sendline("resume")
        terminal.sendline(command)
        wait_until(lambda: procfs.sizes_of_open_files(terminal.pid, tmp_path), "it has begun")
        before = procfs.waits(terminal.pid, terminal.pid)
        wait_until(lambda: procfs.waits(terminal.pid, terminal.pid) > before + 100,
                   "it has waited far more often than one dump does")
        terminal.sendintr()
        terminal.expect_exact("Cancelled.")
    text = (tmp_path / "out").read_text()
    assert text.endswith("\n") and "testapps.Parked.recurse" in text
    assert format == "folded" or debugger.json_lines(text)
