"""Small programs with one mistake each, and correct programs that resemble them.

A case is a `=== name` line and a program with `tf` and `np` bound, in which `# %%` starts a new cell. A mistake
ends with `--- CLASS at LINES: words; more words`. The class is what real TensorFlow raises, or `warns` where it
is silent. The message must point to each of the lines, and hold the words outside the source that it quotes.

Advice must work when it is followed. Each `>>>` line after that is one way to follow it: edits, parted by ` ;; `,
after which the program must run to its end, and a warning must be gone. An edit is one of

    OLD => NEW       wherever OLD stands         3: NEW    in place of line 3
    3: OLD => NEW    in line 3 only              3+ NEW    before line 3

A new line takes the indentation of line 3, and `\\n` starts another. Every piece of code that the message offers, in
either language, must stand letter for letter in some NEW, where `...` stands for anything. The line of a card's
"Copy fix" button is applied without being asked for. `offers_in` says what counts as an offer.
"""

import importlib
import itertools
import re
import sys
import tomllib
import traceback
import warnings
from pathlib import Path

import numpy as np
import pytest

import flowlab
import flowlab.v1
from flowlab.messages import say
from flowlab.mistakes.diagnosis import sentences_of
from flowlab.mistakes.report import report_of, report_of_warning

CASE = re.compile(
    r"^=== (?P<name>[^\n]*)\n(?P<program>.*?)"
    r"(?:^--- (?P<kind>\w+) at (?P<lines>[\d ]+): (?P<words>[^\n]*)\s*(?P<ways>(?:^>>> [^\n]*\s*)*))?"
    r"(?=^=== |\Z)",
    re.M | re.S,
)
EDIT = re.compile(r"(?:(?P<line>\d+)(?P<how>[:+])(?: |$))?(?:(?P<old>.+?) =>(?: |$))?(?P<new>.*)")
# The catalogue's files whose sentences are about the graph of a learner's program, and end up on a card.
TOPICS = """arguments arrays autograph control data debugging dispatch errors function gradients graph indexing layers
math missing nn ops session shapes sharing summary tape tensors training values variables"""
NOT_ON_CARDS = {"autograph.failed", "summary.writer_closed"}  # Plain warnings, of Python's own classes.
# Words that a message uses to speak of a program. None of them can be pasted.
TERMS = {"feed_dict", "with", "if", "else", "return", "tf.function", "=", "+=", "*", "/", "None"}
TERMS |= {
    "close()",
    "jacobian()",
    "greater",
    "flowlab.v1",
    "flowlab.v2",
    "==",
    "...",
    ".index",
    ".meta",
    "tf.metrics",
}


def cases(*, mistaken):
    for path in sorted(Path(__file__).parent.glob("v[12]/*.cases")):
        for case in CASE.finditer(path.read_text(encoding="utf-8")):
            if bool(case["kind"]) == mistaken:
                yield pytest.param(
                    path.parent.name, case, id=f"{path.parent.name}/{path.stem}/{case['name']}"
                )


@pytest.fixture
def run(tmp_path, monkeypatch, caplog):
    """Run a program as a script. Gives the error that ended it, or None, and its warnings. No check may fail."""

    def run(dialect, program):
        start_afresh()
        folder = tmp_path / str(next(numbers))
        folder.mkdir()
        monkeypatch.chdir(folder)
        script = folder / "program.py"
        script.write_text(program, encoding="utf-8")
        scope = {"__name__": "__main__", "tf": importlib.import_module(f"flowlab.{dialect}"), "np": np}
        np.random.seed(0)
        with warnings.catch_warnings(record=True, action="always") as caught:
            try:
                for cell in re.finditer(r"(?ms)^.+?(?=^# %%$|\Z)", program):
                    blank_lines = "\n" * program.count("\n", 0, cell.start())
                    exec(compile(blank_lines + cell[0], script, "exec"), scope)
            except Exception as error:
                sys.excepthook(type(error), error, error.__traceback__)
                return error, caught
        return None, caught

    numbers = itertools.count()
    caplog.set_level("DEBUG", "flowlab.mistakes")
    yield run
    assert not [each for each in caplog.get_records("call") if each.name.startswith("flowlab.mistakes")]
    start_afresh()


def start_afresh():
    while session := flowlab.v1.get_default_session():
        session.close()
    flowlab.v1.reset_default_graph()
    importlib.import_module("flowlab.v2").compat.v1.enable_v2_behavior()


def told(error, caught):
    """The text that the learner reads, and the lines that it points to."""
    if error is None:
        text, lines = "\n".join(str(each.message) for each in caught), [each.lineno for each in caught]
    else:
        text = "\n".join([str(error), *getattr(error, "__notes__", ())])
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename.endswith("program.py")][-1:]
    return text, {*lines, *map(int, re.findall(r"program\.py, line (\d+)", text))}


@pytest.mark.parametrize(("dialect", "case"), list(cases(mistaken=True)))
def test_a_mistake_is_explained(dialect, case, run):
    error, caught = run(dialect, case["program"])
    text, lines = told(error, caught)
    print(text)
    if case["kind"] == "warns":
        assert error is None
        assert [each.category for each in caught] == [flowlab.MistakeWarning]
    else:
        assert case["kind"] in [each.__name__ for each in type(error).__mro__]
    assert set(map(int, case["lines"].split())) <= lines
    own_words = re.sub(r"(?m)^(\s*program\.py, line \d+ \(.*?\)): .*", r"\1", text)
    assert [words for words in case["words"].split("; ") if words not in own_words] == []


@pytest.mark.parametrize(("dialect", "case"), list(cases(mistaken=True)))
def test_a_mistake_is_explained_in_korean(dialect, case, run):
    flowlab.set_language("ko")
    text, _ = told(*run(dialect, case["program"]))
    assert re.search("니다|십시오", text)


@pytest.mark.parametrize(("dialect", "case"), list(cases(mistaken=False)))
def test_a_correct_program_draws_no_warning(dialect, case, run):
    error, caught = run(dialect, case["program"])
    assert error is None
    assert [str(each.message) for each in caught] == []


def ways_of(case):
    """For each way to follow the advice, its edits."""
    ways = [line.removeprefix(">>> ") for line in case["ways"].splitlines() if line]
    return [[EDIT.fullmatch(edit).groupdict() for edit in way.split(" ;; ")] for way in ways]


def edited(program, edits):
    lines = program.split("\n")
    for edit in edits:
        numbers = [int(edit["line"]) - 1] if edit["line"] else range(len(lines))
        before = list(lines)
        for n in numbers:
            indent = re.match(" *", lines[n])[0]
            new = edit["new"].replace("\\n", f"\n{indent}")
            if edit["old"]:
                lines[n] = lines[n].replace(edit["old"], new)
            else:
                lines[n] = indent + new + (f"\n{lines[n]}" if edit["how"] == "+" else "")
        assert lines != before, f"{edit} changes nothing"
    return "\n".join(lines)


def cards_of(error, caught):
    if error is None:
        return [report_of_warning(each.message) for each in caught]
    return [report_of(error.diagnosis, [])] if hasattr(error, "diagnosis") else []


def tokens(code):
    """Code, whatever its spacing and its quotes."""
    return " ".join(["", *re.findall(r"\w+|\S", code.replace('"', "'")), ""])


def offers_in(card, program):
    """A card's code, but for what it quotes of the program. Where it states the cause, a bare name is no offer."""

    def is_quoted(code):
        spellings = program, re.sub(r"\b(?:tf|np)\.(?:\w+\.)*", "", program)  # A name may leave modules out.
        return code in TERMS or any(tokens(code.removesuffix("()")) in tokens(each) for each in spellings)

    advised, stated = ({*re.findall("`([^`]+)`", text)} for text in (card.fix, card.cause))
    # The program may hold a call already, in the wrong place. It is still an offer, unless it is what failed.
    calls = {code for code in advised - stated if re.search(r"\b(tf|np)\.[\w.]+\(|\.run\(", code)}
    others = advised | {code for code in stated if re.search(r"\b(tf|np)\.|\w\(|=", code)}
    return calls | {code for code in others if not is_quoted(code)}


def stands_in(offer, code):
    pattern = ".*".join(map(re.escape, offer.split("...")))
    return re.search(r"(?<!\w)" * offer[0].isalnum() + pattern + r"(?!\w)" * offer[-1].isalnum(), code)


@pytest.mark.parametrize("language", ["en", "ko"])
@pytest.mark.parametrize(("dialect", "case"), list(cases(mistaken=True)))
def test_advice_works_when_it_is_followed(dialect, case, language, run):
    flowlab.set_language(language)
    program, ways = case["program"], ways_of(case)
    cards = cards_of(*run(dialect, program))
    for repair in (card.repair for card in cards if card.repair):
        ways.append([{"line": repair.place.line, "how": ":", "old": None, "new": repair.line}])
    written = [edit["new"].replace("\\n", "\n") for way in ways for edit in way]
    offers = {offer for card in cards for offer in offers_in(card, program)}
    untried = [offer for offer in offers if not any(stands_in(offer, code) for code in written)]
    if ">>> " in case.string or case["kind"] != "warns":
        assert not untried, f"no `>>>` line tries {sorted(untried)}"
    for way in ways if language == "en" else ():
        followed = edited(program, way)
        error, caught = run(dialect, followed)
        assert error is None, followed
        assert case["kind"] != "warns" or not caught, followed


def sentences_that_offer_code():
    """Each sentence of the catalogue that advises and holds a call, a keyword or one of TensorFlow's names."""
    for topic in TOPICS.split():
        (path,) = Path(flowlab.messages.__file__).parent.glob(f"*/{topic}.toml")
        for name, entry in tomllib.loads(path.read_text(encoding="utf-8")).items():
            for sentence in sentences_of(entry["en"]):
                offers = [code for code in re.findall("`([^`]+)`", sentence) if code not in TERMS]
                is_code = any(re.search(r"\b(tf|np)\.|\w\(|=|\{code\}", code) for code in offers)
                if (
                    is_code
                    and f"{topic}.{name}" not in NOT_ON_CARDS
                    and re.search(say("headlines.advice"), sentence)
                ):
                    yield f"{topic}.{name}", sentence


def test_no_offer_of_the_catalogue_lacks_a_case(run):
    """So a new offer needs a case that draws it, and that case needs a way to follow it."""
    programs = [
        (dialect, case["program"]) for dialect, case in (each.values for each in cases(mistaken=True))
    ]
    said = "\n".join(told(*run(*each))[0] for each in programs)

    def is_said(sentence):
        parts = re.split(r"\{\w+\}", sentence.replace("{{", "{").replace("}}", "}"))
        return re.search(".+".join(map(re.escape, parts)), said)

    unsaid = [f"{key}: {sentence}" for key, sentence in sentences_that_offer_code() if not is_said(sentence)]
    assert not unsaid, "\n".join(["No case draws these:", *unsaid])
