"""heap --hprof on the dumps of real JVMs, against what heap says of the JVM itself."""
import gzip
import re
import subprocess

import pytest
from pytest import mark, param

from harness import cores, debugger
from harness.waiting import TIMEOUT

FLAGS = ["-XX:+UnlockExperimentalVMOptions", "-XX:+UnlockDiagnosticVMOptions", "-Xint", "-Xmx64m",
         "-XX:SoftRefLRUPolicyMSPerMB=1000000"]
PREFIX = "testapps.Dumped$"
COUNTS = {"OneByte": 40, "ThenByte": 20, "ThenLong": 20, "ThenMixed": 20, "LongAndReference": 20,
          "Empty": 40, "Empty[]": 60, "Empty[][]": 20, "Arrays": 20, "Worker": 20, "Loader": 20,
          "BareLoader": 20, "Named": 20, "Order": 3000, "Local": 1}

# With the size of a reference and the alignment.
LAYOUTS = [
    param(["-XX:+UseG1GC"], 4, 8, id="G1"),
    param(["-XX:+UseSerialGC", "-XX:-UseCompressedOops"], 8, 8, id="wide-oops"),
    param(["-XX:+UseParallelGC", "-XX:-UseCompressedClassPointers"], 4, 8, id="wide-classes",
          marks=mark.jdks(until=25)),
    param(["-XX:-UseCompressedOops", "-XX:-UseCompressedClassPointers"], 8, 8, id="all-wide",
          marks=mark.jdks(since=15, until=25)),
    param(["-XX:ObjectAlignmentInBytes=32"], 4, 32, id="aligned"),
    param(["-XX:+UseCompactObjectHeaders"], 4, 8, id="compact", marks=mark.jdks(since=24)),
    param(["-XX:+UseCompactObjectHeaders", "-XX:-UseCompressedOops"], 8, 8, id="compact-wide",
          marks=mark.jdks(since=24)),
    param(["-XX:+UseZGC", "-Xmx512m"], 8, 8, id="Z", marks=mark.jdks(since=11)),
    param(["-XX:+UseShenandoahGC"], 4, 8, id="Shenandoah", marks=mark.jdks(since=17)),
]


def start(jdk, *flags):
    return cores.small_jvm(jdk, "Dumped", flags=[*FLAGS, *flags])


def heap(*target):
    return debugger.json_lines(debugger.run("heap", *target, "--format", "json").stdout)[0]


def own_classes(result):
    """Without what a collection may clear, and what a JVM names as it likes."""
    rows = {row["name"].removeprefix(PREFIX): (row["instances"], row["shallow"], row["retained"])
            for row in result["classes"]
            if row["name"].startswith(PREFIX) and not re.search("Lambda|Cached", row["name"])}
    assert rows.keys() == COUNTS.keys()
    return rows


def own_suspects(result):
    return [(each["class"], each["retained"], each["path"], each.get("thread"))
            for each in result["suspects"] if "Dumped" in each["path"][0]]


@pytest.fixture(scope="module")
def dumped(jdk):
    """A JVM, what heap says of it, and its own dump."""
    with start(jdk) as jvm:
        jvm.jcmd("GC.heap_dump", str(jvm.directory / "own.hprof"))
        yield jvm, heap(jvm.pid), jvm.directory / "own.hprof"


@mark.parametrize("flags, reference, alignment", LAYOUTS)
def test_dump_agrees_with_jvm_snapshot_and_core(jdk, tmp_path, flags, reference, alignment):
    with start(jdk, *flags) as jvm:
        jvm.jcmd("GC.heap_dump", str(tmp_path / "dump"))
        live = heap(jvm.pid)
        debugger.run("snapshot", jvm.pid, "--heap", "-o", tmp_path / "snapshot")
        others = [heap("--core", tmp_path / "snapshot")]
        if "-XX:+UseZGC" not in flags:  # whose core has its whole reserve
            with cores.scratch() as directory:
                others.append(heap(*cores.kernel_core(jvm, directory / "core").target))
    dump = heap("--hprof", tmp_path / "dump")
    assert {name: row[0] for name, row in own_classes(dump).items()} == COUNTS
    for other in live, *others:
        assert own_classes(dump) == own_classes(other)
        assert own_suspects(dump) == own_suspects(other)
    layout = dump["layout"]
    assert (layout["reference"], layout["alignment"], layout["inferred"]) == \
        (reference, alignment, True)
    assert f"headers of {layout['header']} bytes" in dump["assumption"] and dump["complete"]


def test_paths_name_statics_frames_and_threads(dumped):
    _, live, path = dumped
    result = heap("--hprof", path)
    orders, local = own_suspects(result)
    assert orders[2] == ["static testapps.Dumped.ORDERS"]
    assert local[2][0].startswith("a local of testapps.Dumped.")
    assert "(Dumped.java:" in local[2][0] and local[3] == "keeper Ω"
    assert result["reachability"]["soft"]["bytes"] > 100_000
    assert result["suspects"][0]["address"] == live["suspects"][0]["address"]
    assert result["source"] == str(path) and "pause_us" not in result


def test_our_own_dump_and_that_of_jmap(jdk, dumped, tmp_path):
    jvm, live, _ = dumped
    debugger.run("jmap", jvm.pid, "--binaryheap", "--dumpfile", tmp_path / "ours")
    subprocess.run([jdk.tool("jmap"), f"-dump:format=b,file={tmp_path}/jmap", str(jvm.pid)],
                   check=True, capture_output=True, timeout=TIMEOUT)
    for name in "ours", "jmap":
        assert own_classes(heap("--hprof", tmp_path / name)) == own_classes(live)


@mark.jdks(since=17)
def test_dump_that_the_jvm_has_compressed_or_written_in_parallel(jdk, dumped, tmp_path):
    jvm, live, _ = dumped
    parallel = ["-parallel=2"] if jdk.major >= 22 else []
    jvm.jcmd("GC.heap_dump", "-all", "-gz=1", *parallel, str(tmp_path / "dump.gz"))
    assert own_classes(heap("--hprof", tmp_path / "dump.gz")) == own_classes(live)


def test_gzip_pipe_and_core_option_give_the_same(dumped, tmp_path):
    path, packed = dumped[2], tmp_path / "packed"
    packed.write_bytes(gzip.compress(path.read_bytes(), 1))
    plain = heap("--hprof", path) | {"source": ""}
    assert heap("--core", path) | {"source": ""} == plain
    assert heap("--core", packed) | {"source": ""} == plain
    piped = debugger.run("heap", "--hprof", "-", "--format", "json",
                         prefix=["sh", "-c", f'cat {packed} | "$@"', "sh"])
    assert debugger.json_lines(piped.stdout)[0] | {"source": ""} == plain
    assert "heap --hprof" in debugger.run("stack", "--core", packed, status=1).stderr


@mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_truncated_dump_gives_what_it_has(dumped, tmp_path, pack):
    data = dumped[2].read_bytes()
    (tmp_path / "cut").write_bytes(pack(data)[:-200] if pack is not bytes else data[:-2_500_000])
    result = debugger.run("heap", "--hprof", tmp_path / "cut", "--format", "json", status=1)
    report, = debugger.json_lines(result.stdout)
    assert "truncated" in result.stderr and not report["complete"]
    assert report["objects"] > 1000 and report["layout"]["inferred"]


def test_dump_on_out_of_memory_error(jdk, tmp_path):
    with start(jdk, "-XX:+HeapDumpOnOutOfMemoryError", f"-XX:HeapDumpPath={tmp_path}/oom") as jvm:
        assert jvm.ask("exhaust") == "20000"
    result = heap("--hprof", tmp_path / "oom")
    assert result["suspects"][0]["path"] == ["static testapps.Dumped.ORDERS"]
    assert result["suspects"][0]["contents"]["instances"] == 20000
    assert result["findings"][0]["severity"] == "suspect"


@mark.jdks(until=8)
def test_dump_of_the_profiling_agent(jdk, tmp_path):
    with start(jdk, f"-agentlib:hprof=heap=dump,format=b,file={tmp_path}/dump"):
        pass  # it writes the dump as the JVM exits
    result = heap("--hprof", tmp_path / "dump")
    assert own_classes(result)["Order"][0] == 3000 and not result["layout"]["inferred"]
    # The trace that it gives a thread is where that was made, so no frame is known.
    assert result["suspects"][1]["path"] == ['a local in thread "keeper Ω"']


@mark.jdks(since=22)
def test_local_of_an_unmounted_virtual_thread(jdk, tmp_path):
    with start(jdk) as jvm:
        assert jvm.ask("virtual") == "parked"
        jvm.jcmd("GC.heap_dump", str(tmp_path / "dump"))
        live = heap(jvm.pid)
    result = heap("--hprof", tmp_path / "dump")
    assert own_classes(result) == own_classes(live)
    largest = result["suspects"][0]
    assert largest["thread"] == "light" and "a local of testapps.Dumped." in largest["path"][0]
