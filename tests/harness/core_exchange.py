"""Usage: core_exchange.py OUTGOING INCOMING. The guest's half of the tests in tests/cross."""
import json
import shutil
import sys
from pathlib import Path

from harness import apps, binaries, cores, debugger, jdks, procfs, snapshots, stacks
from harness.cores import Core
from harness.debugger import Json
from harness.jvm import Jvm

COMMANDS = ["stack -v", "jstack -v", "pstack", "threads", "findsym gHotSpotVMStructs"]


def _copy_mapped_files(jvm: Jvm, sysroot: Path) -> None:
    paths = {Path(each.path) for each in procfs.mappings(jvm.pid) if each.path[:1] == "/"}
    debug_files = {Path(binaries.build_id_path(path)) for path in paths if ".so." in path.name}
    for path in filter(Path.exists, paths | debug_files):
        copy = sysroot / path.relative_to("/")
        if path.name != "modules" and not copy.exists():  # it is large, and never needed
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)


def export(directory: Path) -> None:
    """Cores of a crash and of each kind of frame, with the files that they need."""
    jdk = jdks.find_jdk(jdks.selected_names()[0])
    with cores.small_jvm(jdk, "Shapes", flags=apps.SHAPES_FLAGS) as jvm:
        _copy_mapped_files(jvm, directory / "sysroot")
        cores.freeze(jvm)
        snapshots.take(jvm, directory / "shapes.snapshot")
        cores.kernel_core(jvm, directory / "shapes.core")
    with cores.small_jvm(jdk, "Crash") as jvm:
        _copy_mapped_files(jvm, directory / "sysroot")
        _, report = cores.crash_core(jvm, "jni", directory / "crash.core")
    (directory / "hs_err.log").write_text(report)


def _answers_from(core: Core) -> Json:
    dump = debugger.dump(core)
    written = dump.pop("time")  # that of the file, which each machine has its own copy of
    pcs = sorted({stacks.pc_of(frame) for thread in dump["threads"] for frame in thread["frames"]})
    libunwind = debugger.run("stack", *core.target, "--unwinder", "libunwind", status=None)
    return {"dump": dump, "locations": debugger.locations(core, *pcs),
            "text": debugger.commands(core, *COMMANDS).replace(written, ""),
            "libunwind": {"status": libunwind.returncode, "errors": libunwind.stderr}}


def answers(directory: Path) -> Json:
    """By the name of each core."""
    return {path.stem: _answers_from(Core(path).using("--sysroot", directory / "sysroot"))
            for path in directory.glob("*.core")} | \
        {"snapshot": _answers_from(Core(directory / "shapes.snapshot"))}


if __name__ == "__main__":
    outgoing, incoming = map(Path, sys.argv[1:])
    export(outgoing)
    for each in (outgoing, incoming):
        (each / "answers.json").write_text(json.dumps(answers(each)))
