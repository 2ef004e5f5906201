"""A deadlock that rests on what was read after the stop is proved as cheaply as it can be."""
import json

import pytest

from harness import debugger, findings
from harness.waiting import wait_until

THREADS = 100


@pytest.fixture
def upgrade(any_jdk, launch):
    return launch(any_jdk, "Throng", "rwlock", str(THREADS), "1")


def is_decoded_held(jvm, prefix=()):
    result = debugger.run("stack", jvm.pid, "--format", "json", "--debug", prefix=prefix)
    finding = findings.one(json.loads(result.stdout), "deadlock", "upgrader")
    assert finding["severity"] == "problem" and len(finding["threads"]) == THREADS + 1
    return "request: decoded in place" in result.stderr


@pytest.mark.x86_64
def test_threads_that_have_not_run_need_no_second_stop(upgrade):
    wait_until(lambda: not is_decoded_held(upgrade), "one stop is enough")


def test_threads_that_may_have_run_are_held(upgrade):
    assert is_decoded_held(upgrade, debugger.STOPPING_EVERY_THREAD)
