"""`Checkpoint` with TensorFlow 1's arguments."""

from typing import Any

from flowlab.engine.origins.calls import public
from flowlab.saving import object_checkpoints
from flowlab.saving.checkpoint_state import PathLike


class Checkpoint(object_checkpoints.Checkpoint):
    """Saves and restores the state of the objects that it is given. It works eagerly, so it needs no session."""

    _twin_of = object_checkpoints.Checkpoint

    @public
    def write(self, file_prefix: PathLike, session: Any = None) -> str:
        """Write a checkpoint with exactly this prefix, and leave the folder's list alone."""
        return super().write(file_prefix)

    @public
    def save(self, file_prefix: PathLike, session: Any = None) -> str:
        """Write a numbered checkpoint, name it as its folder's latest, and return its prefix."""
        return super().save(file_prefix)
