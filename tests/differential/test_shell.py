"""source, redirection, history and the session's settings.

jhsdb takes no comments, and needs a blank after > and >>. Its help is only a line of usage.
"""
import re

SESSION = ["echo true", "type u2", "echo false", "verbose true", "verbose false", "!!", "!3",
           "detach", "reattach", "!ty", "history -h"]


def test_a_session(twins, tmp_path):
    def transcript(answers_of, name):
        output = tmp_path / name
        output.write_text("replaced\n")
        answers = answers_of(f"source {script}", f"type u4 > {output}", f"type u1 >> {output}",
                             *SESSION)
        return "".join(answers).replace(str(output), "FILE"), output.read_text()

    script = tmp_path / "script"
    script.write_text("flags MaxHeapSize\n\nintConstant _thread_blocked\n")
    real = transcript(twins.real_answers, "real")
    assert transcript(twins.our_answers, "ours") == real
    assert "MaxHeapSize = " in real[0] and real[1].count("type u") == 2


def test_each_of_its_commands_is_ours_or_says_that_it_is_not_supported(twins):
    synopses = re.findall(r"(?m)^  (\w+)(.*)", *twins.real_answers("help"))
    listing, *pages = twins.our_answers("help", *(f"help {name}" for name, _ in synopses))
    for (name, operands), text in zip(synopses, pages):
        if text != f"Error: jhsdb's command {name} is not supported\n":
            usage = name + operands.removesuffix(" | remote_server") * (twins.jdk.major >= 25)
            assert text.startswith(f"Usage: {usage}") and f"\n  {usage}" in listing
    assert len(synopses) > 50


def test_mistakes_get_the_same_words(twins):
    for real, ours in twins.compare(
            "xyzzy", "thread", "thread 1", "where 1", "flags Xyzzy", "findsym", "printmdo",
            "assert a b", "dumpclass no.Such", "scanoops 0x8 0x10 no.Such", "detach",
            "threads").values():
        assert ours == real
