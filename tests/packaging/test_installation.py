"""`make install`, and the library as its users meet it."""
import os
import re
import shlex
import subprocess

import pytest

from harness import debugger, native_tools, shipping, stacks
from harness.binaries import tool
from harness.paths import BUILD, ROOT

FILES = {"bin/jhsdb-c", "include/jhsdb/jhsdb.h", "lib/libjhsdb.so", "lib/libjhsdb.so.1",
         "lib/pkgconfig/jhsdb.pc", "share/man/man1/jhsdb-c.1", "share/doc/jhsdb-c/README.md",
         "share/doc/jhsdb-c/docs/guide.md", "share/bash-completion/completions/jhsdb-c",
         "share/zsh/site-functions/_jhsdb-c", "share/doc/jhsdb-c/CHANGELOG.md",
         "share/doc/jhsdb-c/CONTRIBUTING.md", "lib/systemd/system/jhsdb-c-watch@.service",
         "share/doc/jhsdb-c/examples/watch-sidecar.yaml"}
THIS_BUILD = [f"BUILD={os.path.relpath(BUILD, ROOT)}"]


def make(*arguments):
    result = shipping.make(*THIS_BUILD, *arguments)
    assert result.returncode == 0, result.stdout + result.stderr


def files_in(directory):
    return {str(path.relative_to(directory)) for path in directory.rglob("*") if not path.is_dir()}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("installed") / "my & prefix"
    make("install", f"PREFIX={prefix}")
    return prefix


def pkg_config(prefix, *options):
    return shlex.split(tool("env", f"PKG_CONFIG_PATH={prefix}/lib/pkgconfig", "pkg-config",
                            *options, "jhsdb"))


def test_one_version_everywhere(prefix):
    assert tool(prefix / "bin/jhsdb-c", "--version") == f"jhsdb-c {shipping.VERSION}\n"
    assert pkg_config(prefix, "--modversion") == [shipping.VERSION]
    assert shipping.VERSION in (prefix / "share/man/man1/jhsdb-c.1").read_text()


def test_systemd_accepts_the_unit(prefix, tmp_path):
    name = "jhsdb-c-watch@orders.service"
    (tmp_path / name).write_text((prefix / "lib/systemd/system/jhsdb-c-watch@.service").read_text())
    result = subprocess.run(["systemd-analyze", "verify", tmp_path / name], capture_output=True)
    assert (result.returncode, result.stderr) == (0, b"")


def test_prefix_that_the_shell_did_not_expand_is_refused(tmp_path):
    result = shipping.make("install", f"DESTDIR={tmp_path}/", "PREFIX=~/.local", *THIS_BUILD)
    assert result.returncode != 0 and "$HOME" in result.stderr and not files_in(tmp_path)


def test_staged_install_and_uninstall(tmp_path):
    make("install", f"DESTDIR={tmp_path}", "PREFIX=/opt/x")
    assert files_in(tmp_path / "opt/x") >= FILES
    assert pkg_config(tmp_path / "opt/x", "--libs") == ["-L/opt/x/lib", "-ljhsdb"]
    make("uninstall", f"DESTDIR={tmp_path}", "PREFIX=/opt/x")
    assert not files_in(tmp_path)


@pytest.mark.parametrize("compiler", ["gcc -std=c99", "clang -std=c17", "g++ -x c++"])
def test_example_in_the_docs(prefix, parked, tmp_path, compiler):
    program, findings = re.findall(r"(?s)```c\n(.*?)```", (ROOT / "docs/library.md").read_text())
    source = f"{program}void findings(jhsdb_target *target, jhsdb_error *error) {{\n{findings}}}\n"
    (tmp_path / "example.c").write_text(source)
    tool(*compiler.split(), "-Werror", "-Wall", "-Wextra", "-pedantic", tmp_path / "example.c",
         *pkg_config(prefix, "--cflags", "--libs"), "-o", tmp_path / "example")
    assert "libjhsdb.so.1" in shipping.needed_libraries(tmp_path / "example")
    example = ["env", f"LD_LIBRARY_PATH={prefix}/lib", tmp_path / "example"]

    address = hex(native_tools.address_of(parked.pid, "libjvm.so", "JVM_MonitorWait"))
    text = tool(*example, parked.pid, address)
    frames = stacks.thread_named(debugger.dump(parked), "recursion")["frames"]
    assert '"recursion"\n' + "".join(f"  {frame['kind']:11} {frame.get('name', '?')}\n"
                                     for frame in frames) in text
    assert stacks.names(frames).count("testapps.Parked.recurse") == 300
    assert text.endswith(f"{address}: native JVM_MonitorWait\n")

    refusal = subprocess.run([*example, "2147483647"], capture_output=True, text=True)
    assert (refusal.returncode, refusal.stderr) == (1, "no such process: 2147483647\n")


def test_library_exports_what_its_header_declares(prefix):
    header, library = prefix / "include/jhsdb/jhsdb.h", prefix / "lib/libjhsdb.so"
    declared = re.findall(r"(?m)^\w.*\b(jhsdb_\w+)\(", header.read_text())
    symbols = tool("nm", "--dynamic", "--defined-only", "--just-symbols", library)
    assert {name.partition("@@")[0] for name in symbols.split()} == \
        {*declared, "JHSDB_1", "JHSDB_1.1"}


def test_library_neither_prints_nor_exits_nor_handles_signals(prefix):
    library = prefix / "lib/libjhsdb.so"
    imports = tool("nm", "--dynamic", "--undefined-only", "--just-symbols", library)
    names = {name.partition("@")[0] for name in imports.split()}
    assert "ptrace" in names
    assert not names & {"stdout", "stderr", "printf", "__printf_chk", "puts", "perror", "exit",
                        "_exit", "abort", "signal", "sigaction", "wait", "waitpid", "waitid"}
    assert not [name for name in shipping.needed_libraries(library)
                if re.search("readline|tinfo|yajl", name)]
    assert "undefined symbol" not in tool("ldd", "-r", library)


def test_hardening(prefix):
    shipping.assert_hardened(prefix / "bin/jhsdb-c")
    shipping.assert_hardened(prefix / "lib/libjhsdb.so")


@pytest.mark.parametrize("old, new, complaint", [
    ("name='JHSDB_FRAME_STUB' value='4'", "name='JHSDB_FRAME_STUB' value='40'", "JHSDB_FRAME_STUB"),
    ("jhsdb_frame_line", "jhsdb_frame_column", "Removed function"),
    (" name='pid'/>", " name='pid'/><parameter type-id='95e97e5e'/>", "jhsdb_open_process"),
], ids=["enum", "function", "parameter"])
def test_abi_check_notices_a_break(tmp_path, old, new, complaint):
    (tmp_path / "abi").write_text((ROOT / "packaging/libjhsdb.abi").read_text().replace(old, new))
    result = shipping.make("check-abi", *THIS_BUILD, f"RELEASED_ABI={tmp_path}/abi")
    assert result.returncode != 0 and complaint in result.stdout


def test_abi_check_refuses_a_library_without_types(tmp_path):
    library = tmp_path / "libjhsdb.so.1"
    tool("strip", "--strip-debug", "-o", library, BUILD / library.name)
    result = shipping.make("check-abi", f"BUILD={tmp_path}", f"--assume-old={library}")
    assert result.returncode != 0 and "no debug information" in result.stdout
