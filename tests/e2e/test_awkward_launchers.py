"""A JVM that a C program has embedded."""
import pytest

from harness import binaries, debugger, jdk_copies, procfs, stacks, thread_print
from harness.privileges import WITHOUT_SYS_ADMIN
from harness.stacks import frame_named, thread_named
from harness.thread_print import repeatable_frames_of
from harness.waiting import wait_until


@pytest.fixture(scope="module")
def embedder(system_jdk, tmp_path_factory):
    include, libjvm = system_jdk.home / "include", jdk_copies.libjvm(system_jdk)
    return binaries.build(tmp_path_factory.mktemp("embedder") / "embedder", "tools/embedder.c",
                          f"-isystem{include}", f"-isystem{include}/linux", "-pthread", "-no-pie",
                          str(libjvm), f"-Wl,-rpath,{libjvm.parent}")


@pytest.fixture
def embed(launch, system_jdk, embedder):
    return lambda mode: launch(system_jdk, "Parked", launcher=[str(embedder), mode])


@pytest.fixture
def headless(embed):
    jvm = embed("exit-first-thread")
    wait_until(lambda: procfs.task(jvm.pid, jvm.pid).state == "Z", "the first thread exits")
    return jvm


def test_jvm_on_the_first_thread(embed):
    jvm = embed("first-thread")
    main = thread_named(thread_print.assert_stacks_agree(jvm), "main")
    assert main["nid"] == jvm.pid
    assert [frame["name"] for frame in main["frames"] if frame.get("module") == "embedder"] == \
        ["run_embedded_jvm", "main", "_start"]
    jvm.assert_unharmed()


@pytest.mark.parametrize("prefix", [[], WITHOUT_SYS_ADMIN], ids=["as-is", "without-sys-admin"])
def test_first_thread_has_exited(headless, embed, prefix):
    expected = debugger.dump(embed("first-thread"))
    with headless.stopped():
        result = debugger.run("stack", headless.pid, "--format", "json", prefix=prefix)
        living = procfs.thread_ids(headless.pid) - {headless.pid}
    (dump,) = debugger.json_lines(result.stdout)
    assert result.stderr == ""
    assert {thread["nid"] for thread in dump["threads"]} == living
    for thread in dump["threads"]:
        stacks.assert_complete(thread)
    for name in ("recursion", "deep-sandwich", "blocked"):
        assert repeatable_frames_of(thread_named(dump, name)) == \
            repeatable_frames_of(thread_named(expected, name))
    assert frame_named(thread_named(dump, "main"), "run_embedded_jvm")["file"] == "embedder.c"
    headless.assert_unharmed()


def test_list_finds_a_jvm_whose_first_thread_has_exited(headless):
    listed = debugger.json_lines(debugger.run("list", "--format", "json").stdout)
    assert [each["libjvm"] for each in listed if each["pid"] == headless.pid] == \
        [str(jdk_copies.libjvm(headless.jdk))]
