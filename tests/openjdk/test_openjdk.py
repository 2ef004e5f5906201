"""OpenJDK's own tests of jhsdb, with jhsdb-c in its place. `make test-openjdk` fetches them."""
import os
from pathlib import Path

import pytest

from harness import cores, jdks, jtreg
from harness.paths import PROGRAM

ROOT = Path(os.environ["JHSDB_OPENJDK_TESTS"])
JDK = jdks.find_jdk(*jdks.selected_names())

# By release. docs/compatibility.md gives the reasons.
DIFFERENCES = {17: ["JhsdbThreadInfoTest"]}


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    suite = jtreg.Suite(ROOT, JDK, tmp_path_factory.mktemp("suite"))
    suite.prepare(PROGRAM)
    return suite


@pytest.mark.parametrize("action", jtreg.actions(ROOT), ids=lambda action: action.name)
def test_it_passes(suite, action, request):
    if action.name in DIFFERENCES.get(JDK.major, []) and PROGRAM.name != "jhsdb":
        request.applymarker(pytest.mark.xfail(reason="a known difference", strict=True))
    with cores.scratch() as folder:
        assert suite.run(action, folder) == 0
