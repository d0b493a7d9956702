"""`tf.train.Saver`: variables' values to a file, and back."""

import math
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from flowlab.engine import shapes
from flowlab.engine.errors import InvalidArgumentError
from flowlab.engine.graph import Graph
from flowlab.engine.modes import executing_eagerly, get_default_graph
from flowlab.engine.origins.calls import SpeaksDialect, public
from flowlab.engine.run.session import Session
from flowlab.engine.state import Cell
from flowlab.engine.tensors import EagerTensor, HasValue, Operand
from flowlab.engine.values import Array
from flowlab.messages import fail
from flowlab.ops.arguments import check_unused
from flowlab.ops.variables.lists import global_variables
from flowlab.ops.variables.variable import Variable
from flowlab.saving import checkpoint_state as lists
from flowlab.saving.archive import Arrays, write_archive
from flowlab.saving.checkpoint_state import PathLike
from flowlab.saving.checkpoints import (
    check_fit,
    missing_variable,
    read_checkpoint,
    write_checkpoint,
)
from flowlab.saving.graph_reader import load_graph
from flowlab.saving.graph_writer import GraphWriter
from flowlab.saving.projector import checkpoint_saved
from flowlab.saving.rotation import Rotation


class Saver(SpeaksDialect):
    """Saves and restores variables by name. It adds nothing to the graph.

    A checkpoint is always one file in flowlab's format, with relative paths, so `sharded`, `write_version`,
    `restore_sequentially`, `save_relative_paths`, `name` and `filename` change nothing.
    """

    @public
    def __init__(
        self,
        var_list: Iterable[Variable] | Mapping[str, Variable] | None = None,
        reshape: bool = False,
        sharded: bool = False,
        max_to_keep: int | None = 5,
        keep_checkpoint_every_n_hours: float = 10000.0,
        name: str | None = None,
        restore_sequentially: bool = False,
        saver_def: None = None,
        builder: None = None,
        defer_build: bool = False,
        allow_empty: bool = False,
        write_version: int = 2,
        pad_step_number: bool = False,
        save_relative_paths: bool = False,
        filename: str | None = None,
    ) -> None:
        check_unused(saver_def=saver_def, builder=builder, defer_build=defer_build)
        check_unused(write_version=write_version not in (1, 2))
        if var_list is None and executing_eagerly():
            raise fail(RuntimeError, "saving.eager_needs_list")
        self._variables = _by_name(global_variables() if var_list is None else var_list)
        if not self._variables and not allow_empty:
            raise fail(ValueError, "saving.no_variables")
        self._reshape, self._pad_step_number = reshape, pad_step_number
        self._rotation = Rotation(max_to_keep, keep_checkpoint_every_n_hours)

    @property
    def _var_list(self) -> list[Variable]:
        """Private in TensorFlow too, but tutorials print it to show what is saved."""
        return list(self._variables.values())

    @property
    def last_checkpoints(self) -> list[str]:
        return self._rotation.prefixes

    def recover_last_checkpoints(self, checkpoint_paths: Iterable[str]) -> None:
        """Take over the checkpoints of an earlier process, so that `max_to_keep` counts them too."""
        self._rotation.take_over(checkpoint_paths)

    def set_last_checkpoints(self, last_checkpoints: Iterable[str]) -> None:
        """The older name of `recover_last_checkpoints`."""
        self._rotation.take_over(last_checkpoints)

    @public
    def save(
        self,
        sess: Session | None,
        save_path: PathLike,
        global_step: Any = None,
        latest_filename: str | None = None,
        meta_graph_suffix: str = "meta",
        write_meta_graph: bool = True,
        write_state: bool = True,
        strip_default_attrs: bool = False,
        save_debug_info: bool = False,
    ) -> str:
        """Write a checkpoint, and return the prefix to restore it by."""
        check_unused(save_debug_info=save_debug_info)
        values = {name: _cell(sess, variable).read() for name, variable in self._variables.items()}
        prefix = os.fspath(save_path) + self._suffix(sess, global_step)
        folder, file_name = os.path.split(prefix)
        if file_name == (latest_filename or "checkpoint") or os.path.dirname(latest_filename or ""):
            raise fail(ValueError, "saving.list_name", name=latest_filename or "checkpoint")
        if not Path(folder).parent.is_dir():  # TensorFlow makes the last folder of the path, and no other.
            raise fail(ValueError, "saving.no_folder", folder=folder)
        Path(folder).mkdir(exist_ok=True)

        arrays = Arrays()
        graph = (
            GraphWriter(arrays).describe(sess.graph, self._variables) if sess and write_meta_graph else None
        )
        write_checkpoint(prefix, values, graph, arrays)
        if graph is not None and not lists.is_tensorflows(prefix):
            write_archive(
                Path(f"{prefix}.{meta_graph_suffix}"), {"graph": graph, "of_checkpoint": True}, arrays
            )
        if write_state:
            self._rotation.add(prefix, folder, latest_filename, meta_graph_suffix)
        checkpoint_saved(Path(folder))
        return prefix

    @public
    def restore(self, sess: Session | None, save_path: PathLike | None) -> None:
        """Give every variable its saved value. If any cannot have it, none changes."""
        if save_path is None:
            raise fail(ValueError, "saving.none_path")
        prefix = os.fspath(save_path)
        if not lists.is_saved(prefix):
            raise fail(ValueError, "saving.no_checkpoint", prefix=prefix)
        saved = read_checkpoint(prefix)
        restored = [
            (_cell(sess, variable), self._fitted(prefix, name, saved))
            for name, variable in self._variables.items()
        ]
        for cell, value in restored:
            cell.value = value

    @public
    def export_meta_graph(
        self,
        filename: PathLike | None = None,
        collection_list: Iterable[str] | None = None,
        as_text: bool = False,
        export_scope: str | None = None,
        clear_devices: bool = False,
        clear_extraneous_savers: bool = False,
        strip_default_attrs: bool = False,
        save_debug_info: bool = False,
    ) -> None:
        """Write the default graph, with this saver's list of variables."""
        check_unused(as_text=as_text, export_scope=export_scope, save_debug_info=save_debug_info)
        _export(filename, get_default_graph(), self._variables, collection_list, clear_devices)

    def _suffix(self, sess: Session | None, step: Any) -> str:
        if step is None:
            return ""
        is_symbolic = isinstance(step, Operand) and not isinstance(step.edge, HasValue)
        number = int(sess.run(step) if sess and is_symbolic else step)
        return f"-{number:08d}" if self._pad_step_number else f"-{number}"

    def _fitted(self, prefix: str, name: str, saved: Mapping[str, Array]) -> Array:
        if name not in saved:
            raise missing_variable(prefix, name, saved)
        variable, value = self._variables[name], saved[name]
        if self._reshape and shapes.is_known(dims := variable.dims) and math.prod(dims) == value.size:
            value = value.reshape(dims)
        check_fit(variable, name, value, InvalidArgumentError, InvalidArgumentError)
        return value


def export_meta_graph(
    filename: PathLike | None = None,
    meta_info_def: None = None,
    graph_def: None = None,
    saver_def: None = None,
    collection_list: Iterable[str] | None = None,
    as_text: bool = False,
    graph: Graph | None = None,
    export_scope: str | None = None,
    clear_devices: bool = False,
    clear_extraneous_savers: bool = False,
    strip_default_attrs: bool = False,
    save_debug_info: bool = False,
) -> None:
    """Write a graph and its collections, without its variables' values. It never holds a saver's nodes."""
    check_unused(meta_info_def=meta_info_def, graph_def=graph_def, saver_def=saver_def)
    check_unused(as_text=as_text, export_scope=export_scope, save_debug_info=save_debug_info)
    _export(filename, graph or get_default_graph(), None, collection_list, clear_devices)


def import_meta_graph(
    meta_graph_or_file: PathLike,
    clear_devices: bool = False,
    import_scope: str | None = None,
    input_map: Mapping[str, Any] | None = None,
) -> Saver | None:
    """Add a saved graph to the default graph. Returns a Saver for its variables, or None if it has none."""
    if executing_eagerly():
        raise fail(RuntimeError, "saving.eager_import")
    variables = load_graph(
        Path(meta_graph_or_file), get_default_graph(), import_scope, input_map or {}, clear_devices
    )
    return Saver(variables) if variables else None


def _export(
    filename: PathLike | None,
    graph: Graph,
    variables: Mapping[str, Variable] | None,
    collection_list: Iterable[str] | None,
    clear_devices: bool,
) -> None:
    if filename is None:
        raise fail(NotImplementedError, "saving.export_needs_file")
    arrays = Arrays()
    description = GraphWriter(arrays, clear_devices).describe(graph, variables, collection_list)
    Path(filename).parent.mkdir(parents=True, exist_ok=True)
    write_archive(Path(filename), {"graph": description}, arrays)


def _by_name(var_list: Iterable[Variable] | Mapping[str, Variable]) -> dict[str, Variable]:
    if isinstance(var_list, Operand):
        raise fail(TypeError, "saving.not_a_list")
    pairs = var_list.items() if isinstance(var_list, Mapping) else [(None, variable) for variable in var_list]
    named: dict[str, Variable] = {}
    for key, variable in pairs:
        if not isinstance(variable, Variable):
            raise fail(TypeError, "saving.not_a_variable", value=variable)
        name = key or variable.name.removesuffix(":0")
        if named.setdefault(name, variable) is not variable:
            raise fail(ValueError, "saving.same_name", name=name)
    return named


def _cell(sess: Session | None, variable: Variable) -> Cell:
    if isinstance(handle := variable.edge, EagerTensor):
        return handle.value  # type: ignore[no-any-return]
    if not isinstance(sess, Session):
        raise fail(TypeError, "saving.needs_session", given=type(sess).__name__)
    if sess.closed:
        raise fail(RuntimeError, "session.closed")
    sess.graph.as_graph_element(variable)
    return sess.state.cell(variable.handle)
