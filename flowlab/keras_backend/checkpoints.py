"""What `tf.train.Checkpoint` finds inside Keras's optimizers, metrics and schedules."""

from typing import Any

from keras.src import metrics, optimizers
from keras.src.optimizers.schedules.learning_rate_schedule import LearningRateSchedule

from flowlab.eager.trackable import Trackable, Unneeded
from flowlab.keras_backend.wrapping import Method, wrap


def adopt() -> None:
    for cls in (optimizers.Optimizer, metrics.Metric, *LearningRateSchedule.__subclasses__()):
        cls.__bases__ += (Trackable,)
    optimizers.Optimizer._saved_parts = _optimizer_parts
    # A checkpoint of the first release holds a count for a sum too.
    metrics.Sum._saved_parts = lambda metric: {"count": Unneeded(), **vars(metric)}
    for cls in (optimizers.Adam, optimizers.RMSprop):
        wrap(cls, "build", _build_and_announce)


def _optimizer_parts(optimizer: Any) -> dict[str, Any]:
    """`_variables` lists the slots variable by variable, which is the order of the first release's files.

    Where Keras has another order, so do TensorFlow's files. The lists by name, which they also hold, come first.
    """
    parts = {"_iterations": optimizer._iterations, "_learning_rate": optimizer._learning_rate}
    if not (names := _lists_out_of_order(optimizer)):
        return {**parts, "_variables": optimizer._variables}
    if not optimizer.built:  # A copy, or a waiting restore would see the slots arrive in Keras's order.
        return {**parts, "_variables": optimizer.variables}
    lists = {name: getattr(optimizer, name) for name in names}
    columns = [slots or [Unneeded() for _ in optimizer._velocities] for slots in lists.values()]
    slots = [slot for row in zip(*columns, strict=True) for slot in row]
    known = set(map(id, slots))
    others = [variable for variable in optimizer._variables if id(variable) not in known]
    return {**parts, **lists, "_variables": others + slots}


def _lists_out_of_order(optimizer: Any) -> list[str]:
    if isinstance(optimizer, optimizers.Adam) and optimizer.amsgrad:
        return ["_momentums", "_velocities", "_velocity_hats"]
    if isinstance(optimizer, optimizers.RMSprop) and optimizer.centered:
        return ["_velocities", "_average_gradients", "_momentums"]
    if isinstance(optimizer, optimizers.RMSprop) and optimizer.momentum:
        return ["_velocities", "_momentums"]
    return []


def _build_and_announce(build: Method, optimizer: Any, /, *args: Any, **kwargs: Any) -> None:
    build(optimizer, *args, **kwargs)
    optimizer._attached("_variables", _optimizer_parts(optimizer)["_variables"])
