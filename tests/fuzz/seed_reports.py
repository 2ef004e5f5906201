"""Usage: seed_reports.py DIRECTORY LIBRARY. Small made-up reports with each kind of line."""
import json
import sys
from pathlib import Path

FAULT = """\
# A fatal error has been detected by the Java Runtime Environment:
#  SIGSEGV (0xb) at pc=0x10400, pid=7, tid=8
# JRE version: Seed (build 1.2)
# Java VM: Seed (1.2, mixed mode, PLATFORM)
# Problematic frame:
# C  [gnu.so+0x400]  seed+0x4
"""
SHORTAGE = """\
# There is insufficient memory for the Java Runtime Environment to continue.
# Native memory allocation (mmap) failed to map 4096 bytes for seeds
#  Out of Memory Error (seed.cpp:12), pid=7, tid=8
# Java VM: Seed (1.2, mixed mode, PLATFORM)
"""
BODY = """\
---------------  T H R E A D  ---------------
Time: Mon Mar  1 10:00:00 2021 UTC elapsed time: 2.5 seconds
Current thread (0x500):  JavaThread "one" [_thread_in_native, id=8, stack(0x80000,0x90000)]
Current CompileTask:
C2:  12  3 %  4  a.B::c @ 5 (6 bytes)
Stack: [0x80000,0x90000],  sp=0x8f000
Native frames:
C  [gnu.so+0x400]  seed+0x4
V  [libjvm.so+0x20]
C  0x30
J 3% c2 a.B.c()V (6 bytes) @ 0x70000
v  ~stub 0x70100
Java frames:
j  a.B.d(I)V+1
J 3% c2 a.B.c()V (6 bytes) @ 0x70000
siginfo: si_signo: 11 (SIGSEGV), si_code: 1 (SEGV_MAPERR), si_addr: 0x7fff0
Registers:
RAX=0x10400, R8 =0x8f008, RSP=0x8f000
R30=0x10480
Register to memory mapping:
RAX=0x10400: seed+0x4 in LIBRARY at 0x10000
Top of Stack:
0x8f000:   0000000000010480 0000000000070000
Instructions:
=>0x10400:   48 8b 00 c3 ?? 90
Java Threads:
=>0x500 JavaThread "one" [_thread_in_native, id=8, stack(0x80000,0x90000)]
Heap address: 0x100000, size: 1 MB
Events (1 events):
Event: 0.5 Thread 0x500 Loaded shared library LIBRARY
more
Dynamic libraries:
10000-11000 r-xp 00000000 08:01 9 LIBRARY
11000-13000 rw-p 00000000 08:01 9 LIBRARY
70000-71000 rwxp 00000000 00:00 0
[Global flags]
size_t MaxHeapSize = 1048576 {product} {ergonomic}
vm_info: Seed for PLATFORM
END.
"""


def main(directory: Path, library: Path) -> None:
    for platform in ("linux-amd64", "linux-aarch64"):
        for name, banner in (("fault", FAULT), ("shortage", SHORTAGE)):
            text = (banner + BODY).replace("PLATFORM", platform).replace("LIBRARY", str(library))
            (directory / f"{name}-{platform}").write_text(text)
    lines = FAULT.splitlines(keepends=True)
    (directory / "prefixed").write_text("".join(f"Mar 1 host java[7]: {line}" for line in lines))
    (directory / "json").write_text(
        "".join(json.dumps({"log": line}, separators=(",", ":")) + "\n" for line in lines))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]).resolve())
