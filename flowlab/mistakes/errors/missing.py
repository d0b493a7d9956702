"""A name that is not there: misspelt, renamed, from the other TensorFlow, or real but not in flowlab."""

import ast
import difflib
import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from flowlab.engine.dialects import Dialect
from flowlab.engine.nodes import Operation
from flowlab.engine.origins.stacks import Site
from flowlab.engine.tensors import EagerTensor, Operand, SymbolicTensor
from flowlab.explain.naming.names import name_of
from flowlab.explain.naming.source import locate
from flowlab.messages import say
from flowlab.out_of_scope import refusal

# Where to look first for a name that was asked of the wrong namespace.
_COMPUTING = "tf", "tf.math", "tf.nn", "tf.random", "tf.linalg"
_LIKELY = *_COMPUTING, "tf.train", "tf.summary", "tf.keras.optimizers"
# TensorFlow 1's prefixes that became namespaces: `random_normal` is now `random.normal`.
_FAMILIES = {"random": "tf.random", "matrix": "tf.linalg", "string": "tf.strings", "sparse": "tf.sparse"}
_OF_VARIABLES = ("assign", "scatter_", "initializ", "trainable", "load", "read_value")
_OF_PYTORCH = ("backward", "grad", "requires_grad", "requires_grad_", "zero_grad")


def why_missing(owner: object, name: str, site: Site) -> str:
    """Why `owner` has no attribute of this name, and what to write instead. `site` is where it was asked for."""
    if isinstance(owner, ModuleType):
        return _of_namespace(owner, name)
    subject = name_of(owner) if isinstance(owner, Operand | Operation) else type(owner).__name__
    match locate(site).node:
        case ast.Attribute(value=ast.Name() | ast.Attribute() as written, attr=asked) if asked == name:
            subject = ast.unparse(written)
    advice = _for_tensor(owner, subject, name) if isinstance(owner, Operand) else None
    if isinstance(owner, Operation) and hasattr(SymbolicTensor, name):
        advice = say("errors.operation_as_value", name=subject)
    if advice is None and (close := closest(name, dir(owner))):
        advice = say("missing.did_you_mean", name=close)
    return " ".join(filter(None, (say("missing.attribute", owner=subject, name=name), advice)))


def closest(word: str, names: Iterable[str]) -> str | None:
    """The name that a word is most likely a slip for."""
    by_spelling = {_bare(name): name for name in sorted(names, reverse=True) if not name.startswith("_")}
    close = difflib.get_close_matches(_bare(word), by_spelling, n=3, cutoff=0.7)
    same_letters = [each for each in by_spelling if sorted(each) == sorted(_bare(word))]
    best = [each for each in close if each in same_letters] or same_letters or close
    return by_spelling[best[0]] if best else None


def twin_of(word: str, dialect: Dialect) -> str | None:
    """TensorFlow's function for one of NumPy's."""
    return _found(equivalents("borrowed").get(word, word), "v2" if dialect.modern else "v1", _COMPUTING)


def equivalents(table: str) -> dict[str, Any]:
    tables: dict[str, dict[str, Any]] = _read("equivalents.toml")
    return tables[table]


def _for_tensor(owner: Operand, subject: str, name: str) -> str | None:
    edge = owner.edge
    if name.startswith(_OF_VARIABLES) and edge.variable is None:
        return say("missing.not_a_variable", owner=subject, name=name)
    if name in ("numpy", "item", "tolist", "value") and isinstance(edge, SymbolicTensor):
        if not edge.graph.building_function:
            return say("missing.no_value", owner=subject)
        is_data = edge.call is not None and "Dataset" in (edge.call.parent or edge.call).function
        return say("missing.in_dataset" if is_data else "missing.while_tracing")
    if name in ("item", "tolist", "value", "run") and isinstance(edge, EagerTensor):
        return say("missing.has_value", owner=subject)
    if name == "run":
        return say("missing.no_value", owner=subject)
    if name in ("name", "op", "graph"):
        return say("missing.eager_has_no_graph")
    if name in _OF_PYTORCH:
        return say("missing.tape" if isinstance(edge, EagerTensor) else "missing.gradients", owner=subject)
    if name == "minimize":
        return say("missing.minimize", owner=subject)
    twin = twin_of(name, owner.dialect)
    return twin and say("missing.use_function", twin=twin, owner=subject)


def _of_namespace(module: ModuleType, name: str) -> str:
    words = module.__name__.split(".")[1:]
    versions = [word for word in words if word in ("v1", "v2")]
    version, other = ("v2", "v1") if versions[-1:] == ["v2"] else ("v1", "v2")
    inner = [word for word in words if word not in ("v1", "v2", "compat")]
    namespace = ".".join(["tf", *(["compat"] if words[-1] == "compat" else inner)])
    asked, path = f"{namespace}.{name}", ".".join([*inner, name])
    real = _real_names(version)

    gone = [key for key, paths in equivalents("gone").items() if path in paths and version == "v2"]
    if gone == ["contrib"]:  # It is not in `tf.compat.v1` either.
        return say("missing.gone_contrib", asked=asked)
    if gone:
        return f"{say(f'missing.gone_{gone[0]}', asked=asked, name=name)} {say('missing.use_v1')}"
    if (new := equivalents(f"in_{version}").get(path)) is not None:
        return say(f"missing.in_{version}", asked=asked, new=f"tf.{new}")
    if (new := equivalents("renamed").get(path)) is not None:
        modern = equivalents("in_v2").get(new, new) if version == "v2" else new
        return say("missing.renamed", asked=asked, new=_found(modern, version, _LIKELY) or f"tf.{new}")
    is_real, is_others = name in real.get(namespace, ()), name in _real_names(other).get(namespace, ())
    close = closest(name, [*dir(module), *real.get(namespace, ())])
    is_slip = not is_real and not is_others and close in dir(module)
    if not is_slip and (left_out := refusal(AttributeError, module.__name__, name)) is not None:
        return str(left_out)
    if is_real:
        return say("missing.lacking", asked=asked)
    moved = _found(name, version, (*_LIKELY, *real))
    if is_others:
        family, _, member = name.partition("_")
        moved = _found(member, version, [_FAMILIES.get(family, "")]) or moved
        return say(f"missing.in_{version}" if moved else f"missing.only_{other}", asked=asked, new=moved)
    borrowed = equivalents("borrowed").get(path)
    guesses = (  # The surest first.
        borrowed and _found(borrowed, version, _LIKELY),
        close and _bare(close) == _bare(name) and f"{namespace}.{close}",
        _found(name, version, _LIKELY),
        close and f"{namespace}.{close}",
        moved,
        _closest_elsewhere(name, real),
    )
    meant = next(filter(None, guesses), None)
    advice = say("missing.did_you_mean", name=meant) if meant else say("missing.see_dir", namespace=namespace)
    return f"{say('missing.no_such_name', asked=asked)} {advice}"


def _closest_elsewhere(name: str, real: dict[str, frozenset[str]]) -> str | None:
    homes = {each: namespace for namespace in reversed(_LIKELY) for each in real.get(namespace, ())}
    close = closest(name, homes)
    return close and f"{homes[close]}.{close}"


def _bare(name: str) -> str:
    return name.lower().replace("_", "")


def _found(path: str, version: str, namespaces: Iterable[str]) -> str | None:
    """The full name of the first of these namespaces in which one TensorFlow has a path."""
    real = _real_names(version)
    for full in (f"{namespace}.{path}" for namespace in namespaces):
        namespace, _, name = full.rpartition(".")
        if name in real.get(namespace, ()):
            return full
    return None


@cache
def _real_names(version: str) -> dict[str, frozenset[str]]:
    return {
        namespace: frozenset(f"{names.get('both', '')} {names.get(version, '')}".split())
        for namespace, names in _read("real_names.toml").items()
    }


@cache
def _read(file: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(file).read_text(encoding="utf-8"))
