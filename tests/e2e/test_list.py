"""`list` and `stack --all`, in a PID namespace of their own so that they meet only our JVMs."""
import os
import shutil
import subprocess
import sys

import pytest

from harness import debugger
from harness.paths import APPS
from harness.pid_namespace import NEW_NAMESPACE
from harness.stacks import thread_named

# Loads a library, and perhaps deletes it.
LOADER = """
import ctypes, os, sys
ctypes.CDLL(sys.argv[1])
if sys.argv[2:] == ["delete"]:
    os.remove(sys.argv[1])
print("ready", flush=True)
sys.stdin.read()
"""

# Maps a library as a debugger does, without loading it.
READER = """
import mmap, sys
with open(sys.argv[1], "rb") as file:
    mapping = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
print("ready", flush=True)
sys.stdin.read()
"""

# Creates a JVM in a second thread, and lets the first thread exit.
EMBEDDER = """
import ctypes, sys, threading, time
def host():
    arguments = (ctypes.c_int * 6)(0x10008)  # a JavaVMInitArgs without options
    vm, env = ctypes.c_void_p(), ctypes.c_void_p()
    create = ctypes.CDLL(sys.argv[1]).JNI_CreateJavaVM
    assert create(ctypes.byref(vm), ctypes.byref(env), arguments) == 0
    while "zombie" not in open("/proc/self/status").read():
        time.sleep(0.002)
    print("ready", flush=True)
    sys.stdin.read()
threading.Thread(target=host).start()
ctypes.CDLL(None).pthread_exit(None)
"""


@pytest.fixture
def java(any_jdk):
    """PIDs repeat across namespaces, so their files in /tmp would collide."""
    return [APPS / "allow-ptrace", any_jdk.tool("java"), "-Xmx64m", "-XX:-UsePerfData"]


@pytest.fixture
def app(java):
    return [*java, "-cp", APPS / "classes", "testapps.Controls", "an-argument"]


def test_without_any_jvm(namespace):
    namespace.start(sys.executable, "-c", READER, APPS / "other-jvm/libjvm.so")
    assert namespace.run("list").stdout.split() == ["PID", "USER", "NS_PID", "MAIN"]
    assert namespace.listed() == []
    assert "no JVM" in namespace.run("stack", "--all", status=1).stderr


def test_user_who_sees_none_is_told_of_sudo(namespace):
    assert namespace.run("list").stderr == ""
    namespace.enter += ["unshare", "--user"]  # in which it is nobody
    assert "sudo" in namespace.run("list").stderr
    assert "sudo" in namespace.run("stack", "--all", status=1).stderr


def test_main_class_jar_and_container(namespace, java, app, any_jdk, tmp_path):
    jar = tmp_path / "an \x1b app.jar"
    subprocess.run([any_jdk.tool("jar"), "cfe", jar, "testapps.Controls", "-C", APPS / "classes",
                    "."], check=True)
    plain = namespace.start(*app)
    from_jar = namespace.start(*java, "-jar", jar, "an-argument")
    namespace.start(*NEW_NAMESPACE, *app)

    jvms = namespace.listed()
    assert [(jvm["main"], jvm.get("ns_pid")) for jvm in jvms] == [
        ("testapps.Controls", None), (str(jar), None), ("testapps.Controls", 1)]
    assert all(jvm["libjvm"].startswith(str(any_jdk.home.resolve())) for jvm in jvms)
    assert [line.split(maxsplit=3) for line in namespace.run("list").stdout.splitlines()[1:]] == [
        [str(plain), "root", "-", "testapps.Controls"],
        [str(from_jar), "root", "-", f"{tmp_path}/an \\x1b app.jar"],
        [str(jvms[2]["pid"]), "root", "1", "testapps.Controls"]]


def test_a_deleted_libjvm(namespace, tmp_path):
    library = shutil.copy(APPS / "other-jvm/libjvm.so", tmp_path)
    pid = namespace.start(sys.executable, "-c", LOADER, library, "delete")
    (jvm,) = namespace.listed()
    assert (jvm["pid"], jvm["libjvm"], jvm["libjvm_deleted"]) == (pid, library, True)
    assert namespace.run("list").stdout.endswith(" (libjvm deleted)\n")


def test_an_embedded_jvm_whose_main_thread_has_exited(namespace, any_jdk):
    libjvm = next(any_jdk.home.glob("**/server/libjvm.so"))
    pid = namespace.start("env", "_JAVA_OPTIONS=-XX:-UsePerfData", sys.executable, "-c", EMBEDDER,
                          libjvm)
    (jvm,) = namespace.listed()
    assert (jvm["pid"], jvm["main"]) == (pid, os.path.basename(sys.executable))


def test_all_dumps_each_jvm_once_and_survives_one_that_fails(namespace, app):
    first = namespace.start(*app)
    impostor = namespace.start(sys.executable, "-c", LOADER, APPS / "other-jvm/libjvm.so")
    second = namespace.start(*app)
    result = namespace.run("stack", "--all", first, "--format=json", status=1)
    dumps = debugger.json_lines(result.stdout)
    assert [dump["pid"] for dump in dumps] == [first, second]
    assert all(thread_named(dump, "main")["frames"] for dump in dumps)
    (error,) = result.stderr.splitlines()
    assert str(impostor) in error
