"""Arguments that do not fit a function: an old or misspelt keyword, too many, or too few."""

import ast
import inspect
import re
from collections.abc import Callable
from typing import Any

from flowlab.engine.origins.stacks import is_library
from flowlab.explain.wording import listed
from flowlab.messages import say
from flowlab.mistakes.call_stack import entries_of
from flowlab.mistakes.diagnosis import Diagnosis
from flowlab.mistakes.errors import missing

_COMPLAINT = re.compile(
    r"\(\) (?:got an unexpected keyword argument '(?P<unknown>\w+)'|got multiple values for argument '(?P<twice>\w+)'"
    r"|missing \d+ required [\w-]+ arguments?: (?P<missing>.*)|takes .* positional arguments? but)"
)


def explain_arguments(diagnosis: Diagnosis) -> bool:
    """Whether Python refused the arguments of one of flowlab's functions. If so, say what it takes."""
    complaint = _COMPLAINT.search(diagnosis.text) if type(diagnosis.error) is TypeError else None
    function = complaint and _refusing_function(diagnosis)
    if not complaint or function is None:
        return False
    here = diagnosis.written
    name, given = here.callee or diagnosis.call.function, list(map(ast.unparse, here.args))
    takes = [each for each in inspect.signature(function).parameters if each != "self" and each[0] != "_"]
    diagnosis.key, diagnosis.facts = "arguments.misfit", {"function": name}
    diagnosis.fix = say("arguments.takes", names=listed(takes, 8)) if takes else say("arguments.takes_none")
    if keyword := complaint["unknown"]:
        diagnosis.reword("arguments.unknown", keyword=keyword)
        others = [each for each in missing.equivalents("keywords").get(keyword, ()) if each in takes]
        if keyword == "keep_prob" and "rate" in takes:
            diagnosis.suggest("arguments.keep_prob")
        elif others:
            diagnosis.suggest("arguments.called", keyword=others[0])
        elif close := missing.closest(keyword, takes):
            diagnosis.suggest("missing.did_you_mean", name=close)
    elif complaint["twice"] == "feed_dict" and given:
        diagnosis.reword("session.fetch_as_feeds", second=given[1])
        diagnosis.suggest("errors.fetches_in_a_list", fetches=", ".join(given))
    elif complaint["twice"]:
        diagnosis.reword("arguments.twice", keyword=complaint["twice"])
    elif complaint["missing"] == "'self'" or (complaint["missing"] and _is_called_on_class(diagnosis)):
        diagnosis.reword("arguments.no_object", owner=name.rpartition(".")[0])
        diagnosis.fix = ""
    elif complaint["missing"]:
        diagnosis.reword("arguments.missing", names=listed(re.findall(r"'(\w+)'", complaint["missing"])))
    elif takes[:1] == ["grads_and_vars"]:
        diagnosis.reword("training.not_pairs")
        diagnosis.fix = ""
        if given:
            diagnosis.replace_advice("errors.write_this", code=f"zip({', '.join(given[:2])})")
    else:
        diagnosis.reword("arguments.too_many")
    return True


def _is_called_on_class(diagnosis: Diagnosis) -> bool:
    match diagnosis.written.node:
        case ast.Call(func=ast.Attribute(value=owner)):
            return isinstance(diagnosis.value(owner), type)
    return False


def _refusing_function(diagnosis: Diagnosis) -> Callable[..., Any] | None:
    """The function that was called, if it is flowlab's and its body never began."""
    entries = list(entries_of(diagnosis.traceback))
    if entries and is_library(entries[-1].tb_frame):
        return diagnosis.call.callee if len(entries) == 1 else None
    match diagnosis.written.node:
        case ast.Call(func=ast.Attribute(value=owner, attr=name)):
            function = inspect.getattr_static(diagnosis.value(owner), name, None)
            is_ours = str(getattr(function, "__module__", "")).startswith("flowlab.")
            return function if is_ours and callable(function) else None
    return None
