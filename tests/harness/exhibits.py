"""The Exhibits app, and what jhsdb-c and a real jhsdb say about it."""
import os
import re
import subprocess
from dataclasses import dataclass
from typing import Any, Sequence

from harness import binaries, cores, debugger, stacks
from harness.apps import EXHIBITS_FLAGS
from harness.jdks import Jdk
from harness.jvm import Jvm
from harness.machine import IS_AARCH64
from harness.paths import ROOT
from harness.waiting import TIMEOUT

PROMPT = "hsdb> "


def start(jdk: Jdk, flags: Sequence[str] = ()) -> Jvm:
    return cores.small_jvm(jdk, "Exhibits", flags=["-XX:+UsePerfData", *EXHIBITS_FLAGS, *flags])


def _script(lines: Sequence[str]) -> str:
    return "".join(f"{line}\n" for line in (*lines, "quit"))


def _split(output: str, lines: Sequence[str]) -> list[str]:
    found = output.split(PROMPT)[1:-1]
    assert len(found) == len(lines), output[-2000:]
    return found


def _session(mode: str, target: debugger.Target, *lines: str) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(debugger.command_line(mode, *target.target), input=_script(lines),
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8",
                          env=debugger.environment(), timeout=TIMEOUT)


def answers(target: debugger.Target, *lines: str) -> list[str]:
    """What each command prints, errors included, all in one session of our clhsdb."""
    result = _session("clhsdb", target, *lines)
    assert result.returncode == 0, result.stdout[-2000:]
    return _split(result.stdout, lines)


def own_answers(target: debugger.Target, *lines: str) -> list[str]:
    """The same from attach, which does not use jhsdb's words."""
    result = _session("attach", target, "pause", "echo true", *lines)
    found = re.split(r"(?m)^\+ .*\n", result.stdout)[1:-1]
    assert result.returncode in (0, 1) and len(found) == len(lines), result.stdout[-2000:]
    return found


def specimen_and_mirror(target: debugger.Target) -> tuple[int, int]:
    """The addresses of ExhibitObjects' specimen, and of that class's Class object."""
    (thread,) = debugger.dump(target, "--thread", "objects")["threads"]
    mirror, specimen = (int(lock["address"], 16) for lock in stacks.locks(thread))
    return specimen, mirror


@dataclass(frozen=True)
class Twins:
    """One core, and the two programs that read it."""
    jdk: Jdk
    core: cores.Core

    def _arguments(self, mode: str) -> list[str]:
        return [mode, "--exe", self.jdk.tool("java"), "--core", str(self.core.path)]

    def _real_call(self, mode: str, *options: str) -> dict[str, Any]:
        folder = self.core.path.parent
        command = [self.jdk.tool("jhsdb"), "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC",
                   "-J-Dfile.encoding=UTF-8", "-J-Dstdout.encoding=UTF-8", *self._arguments(mode),
                   *options]
        return dict(args=command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, cwd=folder,
                    encoding="utf-8", errors="replace",
                    env={**os.environ, "LD_LIBRARY_PATH": str(folder)})

    def _real(self, mode: str, *options: str, stdin: str = "") -> str:
        return str(subprocess.run(**self._real_call(mode, *options), input=stdin,
                                  timeout=TIMEOUT).stdout)

    def install_hsdis(self) -> None:
        """Without this plug-in, jhsdb lists no code."""
        name = f"hsdis-{'aarch64' if IS_AARCH64 else 'amd64'}.so"
        binaries.tool("cc", "-shared", "-fPIC", ROOT / "testapps/tools/hsdis.c", "-lcapstone", "-o",
                      self.core.path.parent / name)

    def real_answer_until(self, line: str, last: str) -> str:
        """For a command that never ends: its lines, up to the first that holds `last`."""
        call = self._real_call("clhsdb")
        call["args"] = ["timeout", str(TIMEOUT), *call["args"]]
        with subprocess.Popen(**call, stdin=subprocess.PIPE) as process:
            assert process.stdin and process.stdout
            print(line, "quit", sep="\n", file=process.stdin, flush=True)
            text = ""
            for row in process.stdout:
                text += row
                if last in row:
                    break
            process.terminate()
        return text

    def real_answers(self, *lines: str) -> list[str]:
        return _split(self._real("clhsdb", stdin=_script(lines)), lines)

    def our_answers(self, *lines: str) -> list[str]:
        return answers(self.core, *lines)

    def compare(self, *lines: str) -> dict[str, tuple[str, str]]:
        """For each command, jhsdb's answer and ours. jhsdb is slow to start, so pass many."""
        return dict(zip(lines, zip(self.real_answers(*lines), self.our_answers(*lines))))

    def compare_mode(self, mode: str, *options: str) -> tuple[str, str]:
        return self._real(mode, *options), debugger.run(*self._arguments(mode), *options).stdout
