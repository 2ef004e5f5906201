"""Fixtures. docs/testing.md explains how to choose between them."""
import contextlib

import pytest

pytest.register_assert_rewrite("harness")

from harness import jdks, machine  # noqa: E402
from harness.jvm import Jvm  # noqa: E402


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
        major = jdks.find_jdk(item.callspec.params["jdk"]).major
        return marker.kwargs.get("since", major) <= major <= marker.kwargs.get("until", major)

    items[:] = filter(applies, items)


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


@pytest.fixture
def launch():
    """Takes Jvm's arguments and starts a JVM that ends with the test."""
    with contextlib.ExitStack() as jvms:
        yield lambda *args, **options: jvms.enter_context(Jvm(*args, **options))
