"""CI runs every job within a modest number of commits, and its jobs add up to `make test-all`."""
import hashlib
import os
import re
import runpy
import shlex
import subprocess

import pytest

from harness.paths import ROOT

DEAL = runpy.run_path(str(ROOT / ".ci/deal.py"))
JOBS, JDKS, OTHERS = DEAL["JOBS"], DEAL["JDKS"], DEAL["OTHERS"]
HANDS = [DEAL["deal"](hashlib.sha1(bytes([number % 256, number // 256])).hexdigest())
         for number in range(1000)]


def make_variable(name):
    return set(subprocess.check_output(
        ["make", "--silent", "--eval", f"show:; @echo $({name})", "show"], cwd=ROOT, text=True,
        env={"PATH": os.environ["PATH"]}).split())


@pytest.mark.parametrize("jobs, commits", [(JDKS, 50), (OTHERS, 200)], ids=["jdks", "others"])
def test_every_job_is_dealt_within(jobs, commits):
    for first in range(0, len(HANDS), commits):
        assert {name for hand in HANDS[first:first + commits] for name in hand} >= set(jobs)


def test_a_hand_has_one_jdk_and_others_within_the_budget():
    for jdk, *others in HANDS:
        assert jdk in JDKS and others
        assert sum(OTHERS[name].seconds for name in others) <= DEAL["BUDGET_SECONDS"]


def test_the_jobs_and_the_fixed_steps_are_everything():
    words = [word for job in JOBS.values() for word in shlex.split(job.make)]
    fixed = " ".join(re.findall(r"step .*make (.*)", (ROOT / ".ci/run").read_text())).split()
    assert make_variable("ALL_GOALS") - {*words, *fixed} == {"test-matrix"}
    # JDK 17 is the system's, which `make test` takes.
    assert {f"test-jdk-{major}" for major in make_variable("MATRIX") - {"17"}} <= set(words)
    assert make_variable("ALL_GUESTS") == {
        guest for word in words if word.startswith("GUESTS=") for guest in word[7:].split()}
