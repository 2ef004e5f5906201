"""What the tests of cores compare and assert."""
from harness import debugger, stacks
from harness.debugger import Json, Target


def dump_and_warnings(target: Target) -> tuple[Json, str]:
    result = debugger.run("stack", *target.target, "--format", "json")
    (dump,) = debugger.json_lines(result.stdout)
    return dump, result.stderr


def scene(dump: Json) -> dict[int, Json]:
    """The threads by id, less what a core lacks: exact CPU times, descriptors, kernel names."""
    def comparable(thread: Json) -> Json:
        left_out = {"cpu_us", "io", "waits_for"} if "io" in thread else {"cpu_us"}
        return {key: value for key, value in thread.items()
                if key not in left_out and (key != "name" or thread["java"])}

    return {thread["nid"]: comparable(thread) for thread in dump["threads"]}


def assert_same_threads(dump: Json, expected: Json) -> None:
    found, wanted = scene(dump), scene(expected)
    assert sorted(found) == sorted(wanted)
    for nid, thread in wanted.items():
        assert found[nid] == thread, f"{stacks.describe(found[nid])}\n{stacks.describe(thread)}"


def java_scene(dump: Json) -> dict[str, list[tuple[str, int]]]:
    """The names and lines of each thread that has Java frames."""
    return {thread["name"]: [(frame["name"], frame.get("line", 0)) for frame in frames]
            for thread in dump["threads"] if (frames := stacks.java_frames(thread))}


def assert_warns(warnings: str, *phrases: object) -> None:
    """One line has them all."""
    assert any(all(str(phrase) in line for phrase in phrases) for line in warnings.splitlines()), \
        f"no line with {phrases} in:\n{warnings}"


def refusal(target: Target) -> str:
    """The one line with which every command fails."""
    lines = set()
    for command, *args in (["stack"], ["findpc", "0x1234"], ["attach", "-c", "threads"]):
        result = debugger.run(command, *target.target, *args, status=1)
        assert result.stdout == ""
        lines.add(result.stderr.splitlines()[-1])
    (line,) = lines
    return line
