"""`tf.train.Checkpoint` and `CheckpointManager`: saving eager state through the objects that hold it."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from flowlab.eager.trackable import Trackable
from flowlab.engine import dtypes
from flowlab.engine.modes import executing_eagerly, init_scope
from flowlab.engine.origins.calls import SpeaksDialect, public
from flowlab.messages import fail
from flowlab.ops.arguments import check_unused
from flowlab.ops.scopes import name_scope
from flowlab.ops.variables.variable import Variable
from flowlab.saving.checkpoint_state import (
    PathLike,
    folder_of,
    get_checkpoint_state,
    update_checkpoint_state,
)
from flowlab.saving.checkpoints import write_checkpoint
from flowlab.saving.holdings import is_holder
from flowlab.saving.keepers import keeper_of
from flowlab.saving.object_graph import values_of
from flowlab.saving.projector import checkpoint_saved
from flowlab.saving.restoration import Restoration
from flowlab.saving.rotation import Rotation


class Checkpoint(Trackable, SpeaksDialect):
    """Saves and restores the state of the objects that it is given: `Checkpoint(model=model, step=step)`."""

    @public
    def __init__(self, root: Trackable | None = None, **kwargs: Any) -> None:
        if not isinstance(root, Trackable | None):
            raise fail(ValueError, "saving.not_trackable", name="root", given=type(root).__name__)
        for name, part in kwargs.items():
            if not (is_holder(part) or keeper_of(part)):
                raise fail(ValueError, "saving.not_trackable", name=name, given=type(part).__name__)
            setattr(self, name, part)
        if root is not None:
            self.root = root

    def _saved_parts(self) -> dict[str, Any]:
        root = vars(self).get("root")
        return {**(root._saved_parts() if isinstance(root, Trackable) else {}), **vars(self)}

    @property
    @public
    def save_counter(self) -> Variable:
        """How many times `save` has been called. It is saved too, once it exists."""
        if "save_counter" not in vars(self):
            with init_scope(), name_scope(None):
                counter = Variable(0, trainable=False, name="save_counter", dtype=dtypes.int64)
            self._attached("save_counter", counter)
            vars(self)["save_counter"] = counter
        found: Variable = vars(self)["save_counter"]
        return found

    @public
    def write(self, file_prefix: PathLike, options: None = None) -> str:
        """Write a checkpoint with exactly this prefix, and leave the folder's list alone."""
        _check_call(options)
        prefix = os.fspath(file_prefix)
        values = values_of(self)
        folder_of(prefix).mkdir(parents=True, exist_ok=True)
        write_checkpoint(prefix, values)
        return prefix

    @public
    def save(self, file_prefix: PathLike, options: None = None) -> str:
        """Write a numbered checkpoint, name it as its folder's latest, and return its prefix."""
        prefix = self._write_numbered(file_prefix, None, options)
        update_checkpoint_state(os.path.dirname(prefix), prefix)
        checkpoint_saved(folder_of(prefix))
        return prefix

    def _write_numbered(self, file_prefix: PathLike, number: Any, options: None) -> str:
        _check_call(options)
        count = self.save_counter.assign_add(1)
        try:
            return self.write(f"{os.fspath(file_prefix)}-{int(count if number is None else number)}")
        except BaseException:
            self.save_counter.assign_sub(1)
            raise

    @public
    def read(self, save_path: PathLike | None, options: None = None) -> Restoration:
        """Restore the variables that exist now, and the others as they are made. None restores nothing."""
        _check_call(options)
        return Restoration(self, None if save_path is None else os.fspath(save_path))

    @public
    def restore(self, save_path: PathLike | None, options: None = None) -> Restoration:
        """Like `read`, and the numbering of `save` goes on from the checkpoint's."""
        restoration = self.read(save_path, options)
        if save_path is not None:
            self.save_counter.read_value()  # Making it restores it, before another restore can take its place.
        return restoration


def _check_call(options: None) -> None:
    check_unused(options=options)
    if not executing_eagerly():
        raise fail(NotImplementedError, "saving.checkpoint_in_graph")


class CheckpointManager(SpeaksDialect):
    """Saves a Checkpoint into a folder, and keeps the last few, including those of an earlier process."""

    @public
    def __init__(
        self,
        checkpoint: Checkpoint,
        directory: PathLike,
        max_to_keep: int | None,
        keep_checkpoint_every_n_hours: float | None = None,
        checkpoint_name: str = "ckpt",
        step_counter: Variable | None = None,
        checkpoint_interval: int | None = None,
        init_fn: Callable[[], Any] | None = None,
        last_checkpoint_step: int | None = None,
    ) -> None:
        if max_to_keep is not None and max_to_keep <= 0:
            raise fail(ValueError, "saving.max_to_keep", given=max_to_keep)
        if checkpoint_interval is not None and step_counter is None:
            raise fail(ValueError, "saving.interval_needs_counter")
        self.checkpoint, self.directory = checkpoint, os.fspath(directory)
        self.checkpoint_interval = checkpoint_interval
        self._name, self._step_counter, self._init_fn = checkpoint_name, step_counter, init_fn
        self._last_saved_step = last_checkpoint_step
        self._rotation = Rotation(max_to_keep, keep_checkpoint_every_n_hours)
        if state := get_checkpoint_state(directory):
            self._rotation.take_over(state.all_model_checkpoint_paths)

    @property
    def checkpoints(self) -> list[str]:
        """The prefixes that are kept, oldest first."""
        return self._rotation.prefixes

    @property
    def latest_checkpoint(self) -> str | None:
        return self.checkpoints[-1] if self.checkpoints else None

    @public
    def save(
        self, checkpoint_number: Any = None, check_interval: bool = True, options: None = None
    ) -> str | None:
        """Write a checkpoint and return its prefix, or None if `checkpoint_interval` steps have not passed."""
        step = self._step()
        if self.checkpoint_interval is not None and self._last_saved_step is not None:
            wait = self.checkpoint_interval if check_interval else 1
            if 0 <= step - self._last_saved_step < wait:
                return None
        stem = os.path.join(self.directory, self._name)
        prefix = self.checkpoint._write_numbered(stem, checkpoint_number, options)
        self._rotation.add(prefix, self.directory)
        self._last_saved_step = step
        checkpoint_saved(Path(self.directory))
        return prefix

    @public
    def restore_or_initialize(self) -> str | None:
        """Restore the latest checkpoint and return its prefix. If there is none, call `init_fn`."""
        if self.latest_checkpoint is not None:
            self.checkpoint.restore(self.latest_checkpoint)
            self._last_saved_step = self._step()
        elif self._init_fn is not None:
            self._init_fn()
        return self.latest_checkpoint

    def _step(self) -> int:
        return 0 if self._step_counter is None else int(self._step_counter)
