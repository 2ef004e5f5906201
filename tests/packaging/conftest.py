"""These tests are of the build, so one JDK serves."""
import pytest

pytest.register_assert_rewrite("harness")

from harness import jdks  # noqa: E402
from harness.jvm import Jvm  # noqa: E402


@pytest.fixture(scope="session")
def parked():
    with Jvm(jdks.find_jdk("system"), "Parked") as jvm:
        yield jvm
