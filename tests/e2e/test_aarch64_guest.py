"""A guest that lost a feature would pass the tests of that feature by skipping or by default."""
import os

import pytest

from harness import machine


@pytest.mark.aarch64
@pytest.mark.skipif("JHSDB_MACHINE" not in os.environ, reason="this is not one of the guests")
def test_the_guest_is_the_machine_that_was_asked_for(jdk):
    features = ["signs"] * machine.SIGNS_RETURN_ADDRESSES + ["sve"] * machine.HAS_SVE
    assert "-".join([str(machine.PAGE_SIZE // 1024), *features]) == os.environ["JHSDB_MACHINE"]
