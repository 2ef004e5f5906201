"""A copy of the sources, built by clang with a packager's flags, and then deleted."""
import json
import os
import re
import shutil
import subprocess

import pytest

from harness import shipping, stacks
from harness.binaries import build_id, tool
from harness.paths import ROOT

ARCHITECTURE = tool("dpkg", "--print-architecture").strip()
PACKAGE = f"jhsdb-c_{shipping.VERSION}_{ARCHITECTURE}.deb"
BUILD_ID = "00112233445566778899aabbccddeeff"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    made = tmp_path_factory.mktemp("made")
    clone = made / "my clone"
    shutil.copytree(ROOT, clone, ignore=shutil.ignore_patterns("build", ".git", "__pycache__"))
    result = shipping.make(
        f"-j{os.cpu_count()}", "static", "deb", "install", f"PREFIX={made}/prefix", "CC=clang",
        "CPPFLAGS=-D_FORTIFY_SOURCE=3", "CFLAGS=-Og -frecord-command-line",
        f"LDFLAGS=-Wl,--build-id=0x{BUILD_ID}", directory=clone)
    assert result.returncode == 0 and "statically linked" not in result.stderr, result.stderr
    for name in ("jhsdb-c-static", PACKAGE):
        shutil.move(clone / "build" / name, made)
    shutil.rmtree(clone)
    tool("dpkg-deb", "--extract", made / PACKAGE, made / "unpacked")
    return made


@pytest.mark.parametrize("program", ["jhsdb-c-static", "prefix/bin/jhsdb-c",
                                     "unpacked/usr/bin/jhsdb-c"])
def test_each_program_runs_without_the_sources(made, parked, program):
    text = tool("env", "--chdir=/", made / program, "stack", parked.pid, "--format=json")
    thread = stacks.thread_named(json.loads(text), "recursion")
    stacks.assert_complete(thread)
    assert stacks.names(thread["frames"]).count("testapps.Parked.recurse") == 300


@pytest.mark.parametrize("name", ["jhsdb-c-static", "prefix/bin/jhsdb-c", "prefix/lib/libjhsdb.so"])
def test_compiler_and_flags_are_the_callers(made, name):
    commands = tool("readelf", "--string-dump=.GCC.command.line", made / name)
    assert re.search(r"clang.*_FORTIFY_SOURCE=3.*-fstack-protector-strong.* -Og", commands)
    assert build_id(made / name) == BUILD_ID


def test_package_is_hardened(made):
    for path in made / "unpacked/usr/bin/jhsdb-c", *made.glob("unpacked/usr/lib/*/libjhsdb.so.1"):
        shipping.assert_hardened(path)


def test_package_depends_on_exactly_what_it_loads(made):
    def owner(library):
        lines = tool("dpkg-query", "--search", f"*-linux-gnu/{library}").splitlines()
        return next(line for line in lines if not line.startswith("diversion")).partition(":")[0]

    (library,) = made.glob("unpacked/usr/lib/*/libjhsdb.so.1")
    loaded = {*shipping.needed_libraries(made / "unpacked/usr/bin/jhsdb-c"),
              *shipping.needed_libraries(library), "libcapstone.so.?", "libarchive.so.13"}
    depends = tool("dpkg-deb", "--field", made / PACKAGE, "Depends")
    assert {each.split()[0] for each in depends.split(",")} == set(map(owner, loaded))


def test_lintian_finds_nothing(made):
    # The history is in git, and one package serves a machine that has no use for three. The
    # unit of `watch` is wanted by the JVM's own.
    allowed = ("no-changelog,package-name-doesnt-match-sonames,"
               "link-to-shared-library-in-wrong-package,"
               "systemd-service-file-refers-to-unusual-wantedby-target")
    result = subprocess.run(["lintian", "--fail-on=error,warning", f"--suppress-tags={allowed}",
                             made / PACKAGE], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
