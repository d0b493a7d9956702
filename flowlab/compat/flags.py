"""`tf.flags` and `tf.app.run`. TensorFlow's flags are Abseil's, and so are these."""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NoReturn

from absl import flags

from flowlab.messages import say

flags.disclaim_key_flags()  # A flag belongs to the module that called us.

_RENAMED = {"flag_name": "name", "default_value": "default", "docstring": "help"}


class _ParsedOnFirstUse:
    """Abseil's flags, which here read the command line when one is first asked for, ignoring what they do not know."""

    def __getattr__(self, name: str) -> Any:
        if name in flags.FLAGS and not flags.FLAGS.is_parsed():
            flags.FLAGS(sys.argv, known_only=True)
        return getattr(flags.FLAGS, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(flags.FLAGS, name, value)

    def __delattr__(self, name: str) -> None:
        delattr(flags.FLAGS, name)

    def __getitem__(self, name: str) -> Any:
        return flags.FLAGS[name]

    def __iter__(self) -> Iterator[str]:
        return iter(flags.FLAGS)

    def __len__(self) -> int:
        return len(flags.FLAGS)

    def __call__(self, argv: Sequence[str], known_only: bool = False) -> list[str]:
        return flags.FLAGS(argv, known_only)

    def __str__(self) -> str:
        return str(flags.FLAGS)


FLAGS = _ParsedOnFirstUse()


def _define(definer: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    return definer(*args, **{_RENAMED.get(name, name): value for name, value in kwargs.items()})


DEFINE_string = partial(_define, flags.DEFINE_string)
DEFINE_boolean = DEFINE_bool = partial(_define, flags.DEFINE_boolean)
DEFINE_integer = partial(_define, flags.DEFINE_integer)
DEFINE_float = partial(_define, flags.DEFINE_float)
DEFINE_enum = partial(_define, flags.DEFINE_enum)
DEFINE_list = partial(_define, flags.DEFINE_list)
DEFINE_spaceseplist = partial(_define, flags.DEFINE_spaceseplist)
DEFINE_multi_enum = partial(_define, flags.DEFINE_multi_enum)
DEFINE_multi_string = partial(_define, flags.DEFINE_multi_string)
DEFINE_multi_integer = partial(_define, flags.DEFINE_multi_integer)
DEFINE_multi_float = partial(_define, flags.DEFINE_multi_float)


def run(main: Callable[[list[str]], Any] | None = None, argv: Sequence[str] | None = None) -> NoReturn:
    """Read the flags, call `main` with the rest of the command line, and exit with what it returns."""
    argv = sys.argv if argv is None else argv
    if any(f"--{name}" in argv and name not in flags.FLAGS for name in ("help", "helpshort", "helpfull")):
        print(sys.modules["__main__"].__doc__ or "", flags.FLAGS, sep="\n")
        sys.exit(1)
    try:
        others = flags.FLAGS(argv, known_only=True)
    except flags.Error as error:
        sys.exit(say("compat.bad_flags", cause=error))
    sys.exit((main or sys.modules["__main__"].main)(others))
