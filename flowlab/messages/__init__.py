"""Every sentence that a learner reads, in English and Korean.

The catalogue is one TOML file for each topic, in a folder named for the room that speaks it most.
`say("session.closed")` reads the table `[closed]` of `engine/session.toml`, and fills its `{fields}` with facts.
Text between backticks is code.
"""

import os
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple, TypeVar

LANGUAGES = ("en", "ko")
LANGUAGE_VARIABLE = "FLOWLAB_LANGUAGE"

ErrorT = TypeVar("ErrorT", bound=BaseException)

_chosen_language: str | None = None


class Problem(NamedTuple):
    """The facts behind an error, kept apart from their wording."""

    key: str
    facts: Mapping[str, Any]


def set_language(language: str) -> None:
    """Choose the language of views and messages: "en" or "ko"."""
    global _chosen_language
    if language not in LANGUAGES:
        raise fail(ValueError, "language.unknown", language=repr(language))
    _chosen_language = language


def get_language() -> str:
    """The language last chosen, or else the one that the environment names, or else English."""
    language = _chosen_language or os.environ.get(LANGUAGE_VARIABLE)
    return language if language in LANGUAGES else "en"


def say(key: str, /, **facts: Any) -> str:
    """The sentence `topic.name` in the current language. Tensors and variables appear by the learner's names."""
    topic, name = key.split(".")
    entry = _topic(topic)[name]
    language = get_language()
    singular = entry.get(f"{language}_one") if facts.get("count") == 1 else None
    return (singular or entry[language]).format_map({field: _spoken(fact) for field, fact in facts.items()})


def fail(error_class: type[ErrorT], key: str, /, **facts: Any) -> ErrorT:
    """An error to raise, which says the sentence `key` and remembers its facts as `.problem`."""
    error = error_class(say(key, **facts))
    vars(error)["problem"] = Problem(key, facts)
    return error


def problem_of(error: BaseException) -> Problem | None:
    """The facts behind an error that `fail` made."""
    problem = vars(error).get("problem")
    return problem if isinstance(problem, Problem) else None


def _spoken(fact: Any) -> Any:
    return fact.learner_name() if hasattr(type(fact), "learner_name") else fact


@cache
def _topic(topic: str) -> dict[str, dict[str, str]]:
    import tomllib  # Only a program that is told something pays for these.
    from pathlib import Path

    (path,) = Path(__file__).parent.glob(f"*/{topic}.toml")
    return tomllib.loads(path.read_text(encoding="utf-8"))
