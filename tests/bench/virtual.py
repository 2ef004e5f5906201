"""Times a dump of many parked virtual threads, beside jcmd's."""
import argparse
import tempfile
from pathlib import Path

import bench
from harness import debugger
from harness.jdks import find_jdk
from harness.jvm import Jvm

DEPTH = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jdk", default="25", help="a major version, or a JDK's home")
    parser.add_argument("--threads", type=int, nargs="+", default=[10_000, 200_000])
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    jdk = find_jdk(options.jdk)
    for count in options.threads:
        print(f"\nJDK {jdk.version}, {count} virtual threads; medians of {options.runs} runs\n")
        with Jvm(jdk, "Crowd", str(count), str(DEPTH), "meters", "virtual",
                 flags=["-Xmx2g"]) as jvm, \
                tempfile.TemporaryDirectory() as directory:
            stack = debugger.command_line("stack", jvm.pid)
            attach = debugger.command_line("attach", jvm.pid, "-c", "threads", "-c")
            tools = [
                bench.Tool(f"{bench.OURS} --virtual", [*stack, "--virtual"]),
                bench.Tool("the same as JSON", [*stack, "--virtual", "--format", "json"]),
                bench.Tool("the same with --group", [*stack, "--virtual", "--group"], False),
                bench.Tool(bench.OURS, stack, False),
                bench.Tool(f"{bench.OURS} --thread main", [*stack, "--thread", "main"], False),
                *(bench.Tool(f"jhsdb-c attach -c threads -c '{command}'", [*attach, command], False)
                  for command in ("stack --thread main", "stack", "jstack", "where main")),
                bench.Tool("jhsdb-c findpc", debugger.command_line("findpc", jvm.pid, "0"), False),
                bench.Tool("jcmd Thread.dump_to_file -format=json",
                           [jdk.tool("jcmd"), str(jvm.pid), "Thread.dump_to_file", "-overwrite",
                            "-format=json", str(Path(directory, "threads.json"))], False),
            ]
            bench.print_table({tool.name: bench.measure(jvm, tool, options.runs, count * DEPTH)
                               for tool in tools})


if __name__ == "__main__":
    main()
