"""Looking into the output of `stack --format json`."""
from harness.debugger import Json

JAVA_KINDS = ("interpreted", "compiled", "inlined")


def thread_named(dump: Json, name: str) -> Json:
    found: list[Json] = [thread for thread in dump["threads"] if thread.get("name") == name]
    assert len(found) == 1, f"{len(found)} threads are named {name!r}"
    return found[0]


def threads_without_times(dump: Json) -> list[Json]:
    """Even a stopped thread uses a little CPU time whenever a debugger attaches to it."""
    return [{key: value for key, value in thread.items() if key != "cpu_us"}
            for thread in dump["threads"]]


def frame_named(thread: Json, name: str) -> Json:
    """The innermost frame of that name."""
    found: list[Json] = [frame for frame in thread["frames"] if frame.get("name") == name]
    assert found, f"no frame {name} in {describe(thread)}"
    return found[0]


def java_frames(thread: Json) -> list[Json]:
    return [frame for frame in thread["frames"] if frame["kind"] in JAVA_KINDS]


def names(frames: list[Json]) -> list[str]:
    return [frame.get("name", "?") for frame in frames]


def locks(thread: Json) -> list[Json]:
    """Innermost first, each with the name of its frame."""
    return [{**lock, "frame": frame.get("name")}
            for frame in thread["frames"] for lock in frame.get("locks", [])]


def cycles(dump: Json) -> list[list[str]]:
    """The names in each deadlock, sorted."""
    return sorted(sorted(deadlock["threads"]) for deadlock in dump["deadlocks"])


def pc_of(frame: Json) -> int:
    return int(frame["pc"], 16)


def range_of(bounds: Json) -> range:
    return range(int(bounds["begin"], 16), int(bounds["end"], 16))


def describe(thread: Json) -> str:
    """For the message of a failed assertion."""
    header = {key: value for key, value in thread.items() if key != "frames"}
    frames = (f"  {frame['kind']:11} {frame.get('pc')} {frame.get('name')} {frame.get('line', '')}"
              for frame in thread["frames"][:80])
    return "\n".join([str(header), *frames])


def assert_complete(thread: Json) -> None:
    assert thread["complete"] and thread["stop_reason"] == "root", describe(thread)
    assert all(frame["kind"] != "unknown" for frame in thread["frames"]), describe(thread)


def assert_complete_or_explained(thread: Json) -> None:
    if thread["complete"]:
        assert_complete(thread)
    else:
        assert thread["stop_reason"] != "root" and thread["stop_detail"], describe(thread)
