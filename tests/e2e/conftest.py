"""Fixtures. docs/testing.md explains how to choose between them."""
import collections
import contextlib
import os
import zlib

import pytest

pytest.register_assert_rewrite("harness")

from harness import cores, exhibits, jdks, machine  # noqa: E402
from harness.jvm import Jvm  # noqa: E402
from harness.pid_namespace import own_namespace  # noqa: E402

NEVER_DEALT_WHOLE = ("aarch64_guest", "aarch64_signing", "busy", "compiled_frames",
                     "findpc_code", "parked", "system_calls", "virtual_threads")


def major_of(item):
    return jdks.find_jdk(item.callspec.params["jdk"]).major


def suits(item, major):
    marker = item.get_closest_marker("jdks")
    limits = marker.kwargs if marker else {}
    return limits.get("since", major) <= major <= limits.get("until", major)


def deal_variants(items):
    """Each variant of a test is run by one of several JDKs, and so may be the tests of a file."""
    def is_in_dealt_file(item):
        return (os.environ.get("JHSDB_DEAL_FILES") and
                item.path.stem.removeprefix("test_") not in NEVER_DEALT_WHOLE)

    def variant(item):
        spec, marker = getattr(item, "callspec", None), item.get_closest_marker("jdks")
        if not spec or "jdk" not in spec.params or (marker and "named" in marker.kwargs):
            return None
        of_file = zlib.crc32(item.path.name.encode()) if is_in_dealt_file(item) else None
        return next((index for name, index in spec.indices.items() if name != "jdk"), of_file)

    def is_dealt(item):
        takers = [major for major in majors if suits(item, major)]
        return takers[variant(item) % len(takers)] == major_of(item)

    majors = [int(word) for word in os.environ.get("JHSDB_DEAL_TO", "").split()]
    tests = collections.defaultdict(list)
    for item in items:
        if variant(item) is not None and major_of(item) in majors:
            tests[item.function].append(item)
    left = set()
    for variants in tests.values():
        at_least = [] if is_in_dealt_file(variants[0]) else variants[:1]
        left |= set(variants) - set(list(filter(is_dealt, variants)) or at_least)
    return [item for item in items if item not in left]


def pytest_collection_modifyitems(items):
    def applies(item):
        if "system_jdk" in item.fixturenames and "system" not in jdks.selected_names():
            return False
        if item.get_closest_marker("aarch64") and not machine.IS_AARCH64:
            return False
        marker = item.get_closest_marker("jdks")
        if not marker:
            return True
        if "named" in marker.kwargs:
            return item.callspec.params["jdk"] == marker.kwargs["named"]
        return suits(item, major_of(item))

    items[:] = deal_variants(list(filter(applies, items)))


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
