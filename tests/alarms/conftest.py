"""These tests need real servers, so `make test-servers` runs them apart from the others."""
import pytest

pytest.register_assert_rewrite("harness")

from harness import jdks  # noqa: E402


@pytest.fixture(scope="session")
def jdk():
    return jdks.find_jdk("system")
