"""Times `findpc -` on a million addresses of every kind."""
import argparse
import random
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from harness import debugger, procfs, stacks
from harness.jdks import find_jdk
from harness.jvm import Jvm


def mixed_addresses(jvm: Jvm, count: int) -> list[int]:
    """In equal shares: nmethods, the interpreter and stubs, libjvm, stacks, Methods, the heap."""
    mappings = procfs.mappings(jvm.pid)
    dump, jstack = debugger.dump(jvm), debugger.commands(jvm, "jstack -v")
    places = debugger.locations(jvm, *{stacks.pc_of(frame) for thread in dump["threads"]
                                       for frame in thread["frames"]})
    kinds = [
        [range(int(begin, 16), int(end, 16)) for begin, end
         in re.findall(r", (0x\w+) - (0x\w+)\]", jvm.jcmd("Compiler.codelist"))],
        [stacks.range_of(each["range"]) for each in places
         if each["kind"] in ("interpreter", "stub")],
        [range(each.begin, each.end) for each in mappings
         if each.path.endswith("libjvm.so") and "x" in each.permissions],
        [range(int(page, 16), int(page, 16) + 4096)
         for page in re.findall(r'(?m)^".*\[(0x0*[1-9a-f]\w+)\]', jstack)],
        [range(int(method, 16), int(method, 16) + 1)
         for method in re.findall(r"Method\*=(0x\w+)", jstack)],
        [range(each.begin, each.end) for each in mappings
         if each.end <= 1 << 32 and "w" in each.permissions],
    ]
    chance = random.Random(1)
    return [chance.choice(chance.choice(chance.choice(kinds))) for _ in range(count)]


def seconds_for(jvm: Jvm, addresses: Path, output_format: str, runs: int) -> float:
    def once() -> float:
        with open(addresses, "rb") as stream:
            began = time.perf_counter()
            subprocess.run(debugger.command_line("findpc", jvm.pid, "-", "--format", output_format),
                           stdin=stream, stdout=subprocess.DEVNULL, check=True)
            return time.perf_counter() - began

    return statistics.median(once() for _ in range(runs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--addresses", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--jdk", default="system", help="11 or later, or a JDK's home")
    options = parser.parse_args()
    jdk = find_jdk(options.jdk)
    with Jvm(jdk, "Parked", flags=["-Xcomp", "-XX:TieredStopAtLevel=1"]) as jvm, \
            tempfile.TemporaryDirectory() as directory:
        many, one = Path(directory, "many"), Path(directory, "one")
        lines = [f"{each:#x}\n" for each in mixed_addresses(jvm, options.addresses)]
        many.write_text("".join(lines))
        one.write_text(lines[0])
        print(f"\nJDK {jdk.version}, findpc of {len(lines)} addresses, {len(set(lines))} distinct; "
              f"medians of {options.runs} runs\n")
        print("| Format | Attach, ms | Each address, µs |\n|---|--:|--:|")
        for output_format in ("text", "json"):
            attach, whole = (seconds_for(jvm, each, output_format, options.runs)
                             for each in (one, many))
            print(f"| {output_format} | {attach * 1e3:.0f} "
                  f"| {(whole - attach) / len(lines) * 1e6:.2f} |", flush=True)


if __name__ == "__main__":
    main()
