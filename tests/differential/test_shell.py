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
    names = re.findall(r"(?m)^  (\w+)", *twins.real_answers("help"))
    for name, text in zip(names, twins.our_answers(*(f"help {name}" for name in names))):
        assert re.match(rf"{name}\b.*: |jhsdb-c: jhsdb's command {name} is not supported\n", text)
    assert len(names) > 50
