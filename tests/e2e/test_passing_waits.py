"""Virtual threads that queue for locks which are held for a moment are only worth a note."""
import pytest

from harness import accuracy, debugger, findings
from harness.waiting import wait_until


def notes_saying(dumps, words):
    return [each for dump in dumps for each in findings.about(dump, "contention")
            if each["severity"] == "note" and words in findings.text(each)
            and "ReentrantLock" in each["summary"]]


@pytest.mark.jdks(since=21)
def test_a_queue_that_moves_is_a_note(jdk):
    with accuracy.launch(jdk, accuracy.WORKLOADS["virtual"]) as jvm:
        wait_until(lambda: notes_saying(debugger.dumps(jvm, "--count", 5, "--interval", "10ms"),
                                        "went on within moments"), "a queue is seen to move")
        wait_until(lambda: notes_saying(
            debugger.json_lines(debugger.commands(jvm, "pause", "stack --format json")),
            "this is one instant"), "a held dump doubts a queue")
