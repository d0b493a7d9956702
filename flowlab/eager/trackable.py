"""The objects that a checkpoint can look inside for variables."""

from collections.abc import Callable
from typing import Any


class Unneeded:
    """A part that an older checkpoint has a value for, and that nothing needs now. A restore counts it as used."""


class Trackable:
    """An object whose variables are saved under the names of the attributes that lead to them."""

    # Left by a restore, for the variables that the object has yet to make. Takes a part's name and the part,
    # and gives what the attribute is to hold.
    _restore_late: Callable[[str, Any], Any] | None = None

    def _saved_parts(self) -> dict[str, Any]:
        return vars(self)

    def _attached(self, name: str, part: Any) -> Any:
        return part if self._restore_late is None else self._restore_late(name, part)

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, self._attached(name, value))

    def __getstate__(self) -> dict[str, Any]:
        """For `copy` and `pickle`: values that a restore still holds are for the original."""
        return {name: value for name, value in vars(self).items() if name != "_restore_late"}
