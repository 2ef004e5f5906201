"""Each test here gives one core to a real jhsdb and to jhsdb-c."""
import pytest

pytest.register_assert_rewrite("harness")

from harness import cores, exhibits, jdks  # noqa: E402


@pytest.fixture(scope="session", params=jdks.selected_names(), ids="jdk-{}".format)
def jdk(request):
    return jdks.find_jdk(request.param)


@pytest.fixture(scope="session")
def twins(jdk):
    with cores.scratch() as directory, exhibits.start(jdk) as jvm:
        yield exhibits.Twins(jdk, cores.kernel_core(jvm, directory / "core", None))
