"""Fixtures. docs/testing.md explains how to choose between them."""
import collections
import contextlib
import os

import pytest

pytest.register_assert_rewrite("harness")

from harness import cores, exhibits, jdks, machine  # noqa: E402
from harness.jvm import Jvm  # noqa: E402
from harness.pid_namespace import own_namespace  # noqa: E402

PART, PARTS = map(int, os.environ.get("JHSDB_PART", "1/1").split("/"))


def applies(item):
    if "system_jdk" in item.fixturenames and "system" not in jdks.selected_names():
        return False
    if item.get_closest_marker("x86_64" if machine.IS_AARCH64 else "aarch64"):
        return False
    marker = item.get_closest_marker("jdks")
    if not marker:
        return True
    name = item.callspec.params["jdk"]
    if "named" in marker.kwargs:
        return name in marker.kwargs["named"].split()
    major = jdks.find_jdk(name).major
    return marker.kwargs.get("since", major) <= major <= marker.kwargs.get("until", major)


@pytest.hookimpl(trylast=True)  # after -k has made its choice
def pytest_collection_modifyitems(items):
    tests_in = collections.Counter(item.path for item in items if applies(item))
    files = [path for path, _ in tests_in.most_common()][PART - 1::PARTS]
    items[:] = [item for item in items if item.path in files and applies(item)]


def pytest_sessionfinish(session, exitstatus):
    if PART > 1 and exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
        session.exitstatus = pytest.ExitCode.OK  # there were too few files to go round


@pytest.fixture(scope="session", params=jdks.selected_names(), ids="jdk-{}".format)
def jdk(request):
    """Each selected JDK in turn."""
    return jdks.find_jdk(request.param)


@pytest.fixture(scope="session")
def any_jdk():
    """One JDK, for what does not depend on the version."""
    # Later ones bring a libc of their own, so no other program can load their libjvm.
    selected = [jdk for jdk in map(jdks.find_jdk, jdks.selected_names()) if jdk.major <= 25]
    return selected[-1] if selected else jdks.find_jdk("system")


@pytest.fixture(scope="session")
def system_jdk():
    """The JDK that builds the apps. Its tests run only if it is selected, so not in the matrix."""
    return jdks.find_jdk("system")


@pytest.fixture(scope="session")
def parked(jdk):
    """A shared Parked on each JDK. Leave it as you found it."""
    with Jvm(jdk, "Parked") as jvm:
        yield jvm


@pytest.fixture(scope="session")
def any_parked(any_jdk):
    """A shared Parked on one JDK. Leave it as you found it."""
    with Jvm(any_jdk, "Parked") as jvm:
        yield jvm


@pytest.fixture(scope="session")
def live_exhibits(jdk):
    """A shared Exhibits on each JDK. Leave it as you found it: no collection, so no "gc"."""
    with exhibits.start(jdk) as jvm:
        yield jvm


@pytest.fixture(scope="session")
def dead_exhibits(jdk):
    """The core of another."""
    with cores.scratch() as directory, exhibits.start(jdk) as jvm:
        yield cores.kernel_core(jvm, directory / "core")


@pytest.fixture(params=["live", "dead"])
def exhibited(request, live_exhibits, dead_exhibits):
    """Each of those two in turn."""
    return live_exhibits if request.param == "live" else dead_exhibits


@pytest.fixture
def namespace():
    """A PID namespace that ends with the test."""
    with own_namespace() as namespace:
        yield namespace


@pytest.fixture
def launch():
    """Takes Jvm's arguments and starts a JVM that ends with the test."""
    with contextlib.ExitStack() as jvms:
        yield lambda *args, **options: jvms.enter_context(Jvm(*args, **options))
