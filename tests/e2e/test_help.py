"""--help, the man page and the docs, against the options that the program really accepts."""
import functools
import re
import subprocess

import pytest

from harness.debugger import run
from harness.paths import ROOT

pytestmark = pytest.mark.usefixtures("system_jdk")

MODES = ["diagnose", "stack", "eval", "findpc", "heap", "memory", "events", "process", "snapshot",
         "watch", "sample", "perfmap", "annotate", "attach", "clhsdb",
         "jstack", "jinfo", "jsnap", "jmap", "list"]
OF_A_CORE = {"--core", "--exe", "--sysroot", "--lib-path"}
OF_A_TARGET = OF_A_CORE | {"--pid", "--lines", "--stop-timeout"}
MAN_PAGE = ROOT / "docs/jhsdb-c.1.in"
OPTION = re.compile(r"(?<![\w-])--?[a-z][-a-z]*")


@functools.cache
def candidates():
    """Whatever the source has in a table of options, of any mode."""
    source = "".join(path.read_text() for folder in ("cli", "commands")
                     for path in (ROOT / "src" / folder).rglob("*.c"))
    rows = re.findall(r"""\{\s*(?:"([-a-z]+)"|NULL),\s*(?:'(\w)'|0),""", source)
    names, letters = ({*column} - {""} for column in zip(*rows))
    # --connect is known only to be refused, and -h asks a mode for help.
    return sorted({*(f"--{name}" for name in names), *(f"-{c}" for c in letters)} -
                  {"--connect", "-h"})


def probe(option):
    """These arguments fail before any target is looked for."""
    return [option, "--first-unknown", "--second-unknown"]


def taken(errors):
    """Whether each option takes a value, from the errors that the candidates' probes gave."""
    return {option: "no option --first-unknown" not in error
            for option, error in zip(candidates(), errors, strict=True)
            if f"no option {option};" not in error}


@functools.cache
def accepted(mode):
    options = taken(run(mode, *probe(option), status=None).stderr for option in candidates())
    refused = OF_A_CORE if mode in ("watch", "sample", "perfmap") else ()
    return {option: has_value for option, has_value in options.items() if option not in refused}


def values_in(help_text):
    """What follows each option in its line, or ""."""
    lines = re.findall(r"^  (-[-a-z]+)(?:, (--[-a-z]+))?(?: (\S+))?(?:  |$)", help_text, re.M)
    return {name: value for *names, value in lines for name in names if name}


def explained(help_text):
    return {option: bool(value) for option, value in values_in(help_text).items()}


def prompt_commands():
    return re.findall(r"^  (\w+)", run("clhsdb", "-c", "help").stdout.split("Examples:")[0], re.M)


def between(text, start, end):
    return re.split(end, re.split(start, text, maxsplit=1, flags=re.M)[1], flags=re.M)[0]


@pytest.fixture(scope="module")
def manual():
    result = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou"],
                            input=run("--man-page", MAN_PAGE).stdout,
                            capture_output=True, text=True, check=True)
    assert result.stderr == ""
    return result.stdout


def headings_in(section):
    """The options that begin a paragraph of the man page."""
    return set(OPTION.findall(" ".join(re.findall(r"(?<=\n\n) {7}(-.*?)(?:  |\n)", section))))


def documentation_of(mode):
    page = "profiling" if mode in ("sample", "perfmap", "annotate") else "commands"
    text = (ROOT / f"docs/{page}.md").read_text()
    if mode.startswith("j"):
        table = between(text, "^## jhsdb's modes", "^## ")
        return " ".join(re.findall(rf"^\| `{mode}\b.*?`", table, re.M))
    row = between((ROOT / "docs/commands.md").read_text(), rf"^\| \[`{mode}\b", "$")
    return row + between(text, f"^## {'attach' if mode == 'clhsdb' else mode}$", "^##")


def test_the_overview_has_every_mode():
    text = run("--help").stdout
    assert re.findall(r"^  (\w+)", text, re.M) == MODES
    assert "--version" in text
    for arguments in ["-h", "help", "help --help", "help help"]:
        assert run(*arguments.split()).stdout == text


@pytest.mark.parametrize("mode", MODES)
def test_a_modes_help_has_its_options_and_an_example(mode):
    text = run(mode, "--help").stdout
    assert text.startswith(f"Usage: jhsdb-c {mode} ")
    assert f"jhsdb-c {mode}" in text.split("Example")[1]
    assert run("help", mode).stdout == run(mode, "-h").stdout == text
    assert explained(text) == accepted(mode)


@pytest.mark.parametrize("mode", MODES)
def test_the_choices_are_those_accepted(mode, manual):
    for option, value in values_in(run(mode, "--help").stdout).items():
        if value.islower():
            assert f"{option} takes {value}, not" in run(mode, option, "?", status=2).stderr
            assert f"{option} {value}\n" in between(manual, rf"^   {mode}\b.*", r"^ {0,3}\S")


@pytest.mark.parametrize("mode", MODES)
def test_the_man_page_and_the_docs_have_a_modes_own_options(mode, manual):
    own = accepted(mode).keys() - OF_A_TARGET - {"--debug"}
    assert headings_in(between(manual, rf"^   {mode}\b.*", r"^ {0,3}\S")) == own
    text = documentation_of(mode)
    assert own - {"--format"} <= set(OPTION.findall(text))
    in_table = OPTION.findall(" ".join(re.findall(r"^\| `-.*?` \|", text, re.M)))
    assert set(in_table) <= accepted(mode).keys()


def test_the_man_page_and_the_docs_have_the_options_of_a_target(manual):
    assert accepted("annotate").keys() == OF_A_TARGET | {"--format", "--debug"}
    assert headings_in(between(manual, "^   TARGET$", r"^\S")) == OF_A_TARGET
    text = between((ROOT / "docs/commands.md").read_text(), "^TARGET is", "^Results")
    assert set(OPTION.findall(text)) - {"--option"} == OF_A_TARGET


def test_the_man_page_has_every_command_and_variable(manual):
    commands = between(manual, "^THE PROMPT", "^EXIT")
    assert set(prompt_commands()) <= set(re.findall(r"(?<=\n\n) {7}(\w+)", commands))
    source = "".join(path.read_text() for path in ROOT.glob("src/**/*.c"))
    variables = re.findall(r"^ {7}([A-Z_]+)\b", between(manual, "^ENVIRONMENT", "^FILES"), re.M)
    assert set(variables) == set(re.findall(r'getenv\("(\w+)"\)', source))
    assert run("--version").stdout.strip() in manual and "@" not in manual


def test_every_command_at_the_prompt_has_help_and_docs():
    docs = between((ROOT / "docs/commands.md").read_text(), "^## Commands at the prompt", "^## ")
    names = prompt_commands()
    output = run("clhsdb", stdin="".join(f"help {name}\n" for name in names)).stdout
    assert run("clhsdb", stdin="".join(f"{name} --help\n" for name in names)).stdout == output
    for name, text in zip(names, output.split("hsdb> ")[1:-1], strict=True):
        assert re.search(rf"Examples?:\n  {name}\b", text)
        forms = re.findall(rf"(?:^\| |`, )`({name}\b.*?)`", docs, re.M)
        assert forms, name
        usage = text.split("\n")[1].split(":")[0]
        assert set(OPTION.findall(" ".join(forms))) == set(OPTION.findall(usage)), name


@pytest.mark.parametrize("command", ["stack", "attach"])
def test_a_commands_help_has_its_options(any_parked, command):
    script = "".join(" ".join([command, *probe(option)]) + "\n" for option in candidates())
    errors = run("attach", any_parked.pid, stdin=script, status=1).stderr.splitlines()
    errors = [line for line in errors if not line.startswith("jhsdb-c: debug:")]  # --debug's own
    help_text = run("clhsdb", "-c", f"help {command}").stdout
    assert {**explained(help_text), "--debug": False} == taken(errors)


@pytest.mark.parametrize("mode", MODES)
def test_the_shells_are_told_of_the_options_that_are_accepted(mode):
    _, *rows = (line.split("\t") for line in run("--completions", mode).stdout.splitlines())
    assert {option: kind != "flag" for option, kind, _, _ in rows} == accepted(mode)
