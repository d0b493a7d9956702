"""The error for an attribute that a tensor or a namespace lacks."""

import sys
from functools import cached_property

from flowlab.engine.origins.stacks import Site, is_library


def missing_attribute(owner: object, name: str) -> AttributeError:
    frame = sys._getframe(1)
    while is_library(frame) and frame.f_back is not None:
        frame = frame.f_back
    return AttributeError(Unsaid(owner, name, (frame.f_code, frame.f_lasti)), name=name)


class Unsaid:
    """The text of an AttributeError, worded only if somebody reads it: `hasattr` never does."""

    def __init__(self, owner: object, name: str, site: Site) -> None:
        self.owner, self._name, self._site = owner, name, site

    @cached_property
    def _text(self) -> str:
        from flowlab.mistakes.errors.missing import why_missing

        return why_missing(self.owner, self._name, self._site)

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return repr(self._text)

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (self._text,)
