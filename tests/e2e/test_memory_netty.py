"""Netty's direct memory, against its own metrics, in Debian's jars and in a shaded copy."""
import zipfile

import pytest

from harness import cores
from harness.holders import MIB, alarm, alarms, amount, holder, memory, owners

APP = "testapps.NettyPools"
JARS = [f"/usr/share/java/{name}.jar" for name in ("netty-buffer", "netty-common", "jctools-core")]
NETTY, SHADED = "io.netty", "my.shade"
# With these Netty allocates without cleaners, and counts for itself, as it does on JDK 8.
OPENED = ["--add-opens=java.base/java.nio=ALL-UNNAMED",
          "-Dio.netty.tryReflectionSetAccessible=true"]


@pytest.fixture(scope="module")
def shaded(tmp_path_factory):
    """The new package has the length of the old, so the class files stay valid."""
    path = tmp_path_factory.mktemp("netty") / "shaded.jar"
    with zipfile.ZipFile(path, "w") as output:
        for jar in JARS[:2]:
            with zipfile.ZipFile(jar) as classes:
                for name in classes.namelist():
                    if name.endswith(".class"):
                        code = classes.read(name).replace(b"io/netty", b"my/shade")
                        output.writestr(name.replace("io/netty", "my/shade"),
                                        code.replace(NETTY.encode(), SHADED.encode()))
    return str(path)


def metrics(jvm, package):
    return [int(jvm.ask(f"{name} {package}")) for name in ("default", "own", "counted")]


def check(plain, walked, package, default, own, counted):
    netty = holder(plain, "netty", package)
    assert netty["counts_itself"] == (counted >= 0)
    assert (netty["pooled"], netty["used"]) == (default, 20 * MIB)
    assert netty["bytes"] == (counted if counted >= 0 else default)
    assert counted >= 0 or "--heap" in netty["missing"]
    netty = holder(walked, "netty", package)
    assert netty["bytes"] == netty["pooled"] == default + own and netty["unclaimed"] == 0
    assert owners(netty) == {f"static {APP}.RESPONSES": (20, 20 * MIB),
                             f"static {APP}.UPLOADS": (3, 6 * MIB)}


def test_each_copy_is_as_its_metrics_say(jdk, launch, shaded):
    jvm = launch(jdk, "NettyPools", NETTY, SHADED, jars=[*JARS, shaded], flags=[
        "-Dmy.shade.maxDirectMemory=0", *(OPENED if jdk.major > 8 else [])])
    expected = {package: metrics(jvm, package) for package in (NETTY, SHADED)}
    # This release of Netty needs a constructor that JDK 21 no longer has.
    assert (expected[NETTY][2] >= 0) == (jdk.major < 21) and expected[SHADED][2] < 0
    direct = tuple(map(int, jvm.ask("direct").split()))

    def check_both(target):
        plain, walked = memory(target), memory(target, "--heap")
        for package, figures in expected.items():
            check(plain, walked, package, *figures)
        assert amount(holder(plain, "direct_buffers")) == direct
        assert owners(holder(walked, "direct_buffers"))["Netty's pools"][1] == sum(
            default + own for default, own, counted in expected.values() if counted < 0)
        assert not alarms(plain) and not alarms(walked)

    check_both(jvm)
    with cores.scratch() as directory:
        check_both(cores.kernel_core(jvm, directory / "core", None))


@pytest.mark.parametrize("arenas, taken", [(1, 64), (0, 50)])
def test_buffers_that_were_never_released(system_jdk, launch, arenas, taken):
    jvm = launch(system_jdk, "NettyPools", NETTY, jars=JARS, flags=[
        *OPENED, f"-Dio.netty.maxDirectMemory={(taken + 2) * MIB}",
        f"-Dio.netty.allocator.numDirectArenas={arenas}"])
    jvm.ask(f"leak {NETTY}")
    assert alarm(memory(jvm), f"takes {taken} MiB of the {taken + 2} MiB")["kind"] == "limit"
    report = memory(jvm, "--heap")
    assert holder(report, "netty", NETTY)["unclaimed"] == 24 * MIB
    assert "leakDetection" in alarm(report, "24 MiB that Netty")["next"]
