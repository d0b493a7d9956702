"""TensorFlow 1's optimizers. The order of each one's slots and settings is that of its rule's arguments."""

from collections.abc import Sequence
from typing import Any

from flowlab.engine.nodes import Node
from flowlab.ops.arguments import check_positive, check_within
from flowlab.ops.scopes import control_dependencies
from flowlab.ops.variables.variable import Variable
from flowlab.train import update_rules
from flowlab.train.optimizer import RuleOptimizer


class GradientDescentOptimizer(RuleOptimizer):
    """Steps against the gradient, in proportion to it."""

    def __init__(self, learning_rate: Any, use_locking: bool = False, name: str = "GradientDescent") -> None:
        super().__init__(use_locking, name, update_rules.GRADIENT_DESCENT, {}, learning_rate=learning_rate)


class MomentumOptimizer(RuleOptimizer):
    """Steps against a running sum of gradients, in which older ones fade."""

    def __init__(
        self,
        learning_rate: Any,
        momentum: Any,
        use_locking: bool = False,
        name: str = "Momentum",
        use_nesterov: bool = False,
    ) -> None:
        rule = update_rules.NESTEROV if use_nesterov else update_rules.MOMENTUM
        super().__init__(
            use_locking, name, rule, {"momentum": 0}, learning_rate=learning_rate, momentum=momentum
        )


class AdagradOptimizer(RuleOptimizer):
    """Divides each element's step by the root of the sum of all its squared gradients."""

    def __init__(
        self,
        learning_rate: Any,
        initial_accumulator_value: float = 0.1,
        use_locking: bool = False,
        name: str = "Adagrad",
    ) -> None:
        check_positive(initial_accumulator_value=initial_accumulator_value)
        slots = {"accumulator": initial_accumulator_value}
        super().__init__(use_locking, name, update_rules.ADAGRAD, slots, learning_rate=learning_rate)


class RMSPropOptimizer(RuleOptimizer):
    """Divides each element's step by the root of a moving average of its squared gradients."""

    def __init__(
        self,
        learning_rate: Any,
        decay: Any = 0.9,
        momentum: Any = 0.0,
        epsilon: Any = 1e-10,
        use_locking: bool = False,
        centered: bool = False,
        name: str = "RMSProp",
    ) -> None:
        rule = update_rules.CENTERED_RMS_PROP if centered else update_rules.RMS_PROP
        slots = {"rms": 1.0, "mg": 0.0, "momentum": 0.0} if centered else {"rms": 1.0, "momentum": 0.0}
        super().__init__(
            use_locking,
            name,
            rule,
            slots,
            learning_rate=learning_rate,
            decay=decay,
            momentum=momentum,
            epsilon=epsilon,
        )


class AdadeltaOptimizer(RuleOptimizer):
    """Scales each element's step by the size of its recent steps over the size of its recent gradients."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        rho: Any = 0.95,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "Adadelta",
    ) -> None:
        slots = {"accum": 0.0, "accum_update": 0.0}
        super().__init__(
            use_locking,
            name,
            update_rules.ADADELTA,
            slots,
            learning_rate=learning_rate,
            rho=rho,
            epsilon=epsilon,
        )


class AdamOptimizer(RuleOptimizer):
    """Steps by a moving average of gradients over the root of a moving average of their squares."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "Adam",
    ) -> None:
        slots = {"m": 0.0, "v": 0.0}
        super().__init__(
            use_locking,
            name,
            update_rules.ADAM,
            slots,
            learning_rate=learning_rate,
            beta1=beta1,
            beta2=beta2,
            epsilon=epsilon,
        )

    def _create_slots(self, var_list: Sequence[Variable]) -> None:
        for beta in ("beta1", "beta2"):
            self._shared_variable(f"{beta}_power", self._settings[beta])
        super()._create_slots(var_list)

    def _prepare(self) -> None:
        super()._prepare()
        self._lr_t = self._numbers["learning_rate"]
        for power in ("beta1_power", "beta2_power"):
            self._numbers[power] = self._shared_variable(power).as_tensor()
        self._numbers["epsilon"] = self._numbers.pop("epsilon")

    def _finish(self, update_ops: Sequence[Any], name_scope: str) -> Node | None:
        with control_dependencies(update_ops):
            powers = [
                self._shared_variable(f"{beta}_power").assign(
                    self._numbers[f"{beta}_power"] * self._numbers[beta]
                )
                for beta in ("beta1", "beta2")
            ]
        return super()._finish([*update_ops, *powers], name_scope)


class FtrlOptimizer(RuleOptimizer):
    """Follow the regularized leader: Adagrad's rates, with penalties that can hold a weight at exactly 0."""

    def __init__(
        self,
        learning_rate: Any,
        learning_rate_power: float = -0.5,
        initial_accumulator_value: float = 0.1,
        l1_regularization_strength: float = 0.0,
        l2_regularization_strength: float = 0.0,
        use_locking: bool = False,
        name: str = "Ftrl",
        accum_name: str | None = None,
        linear_name: str | None = None,
        l2_shrinkage_regularization_strength: float = 0.0,
    ) -> None:
        penalties = {
            "l1_regularization_strength": l1_regularization_strength,
            "l2_regularization_strength": l2_regularization_strength,
            "l2_shrinkage_regularization_strength": l2_shrinkage_regularization_strength,
        }
        check_within(0, None, initial_accumulator_value=initial_accumulator_value, **penalties)
        check_within(None, 0, learning_rate_power=learning_rate_power)
        slots = {"accum": initial_accumulator_value, "linear": 0}
        settings = {"learning_rate": learning_rate, **penalties, "learning_rate_power": learning_rate_power}
        super().__init__(use_locking, name, update_rules.FTRL, slots, **settings)
        self._slot_op_names = {"accum": accum_name, "linear": linear_name}


class ProximalGradientDescentOptimizer(RuleOptimizer):
    """Gradient descent, followed by the shrinking that L1 and L2 penalties ask for."""

    def __init__(
        self,
        learning_rate: Any,
        l1_regularization_strength: Any = 0.0,
        l2_regularization_strength: Any = 0.0,
        use_locking: bool = False,
        name: str = "ProximalGradientDescent",
    ) -> None:
        l1, l2 = l1_regularization_strength, l2_regularization_strength
        super().__init__(
            use_locking, name, update_rules.PROXIMAL_DESCENT, {}, learning_rate=learning_rate, l1=l1, l2=l2
        )


class ProximalAdagradOptimizer(RuleOptimizer):
    """Adagrad, followed by the shrinking that L1 and L2 penalties ask for."""

    def __init__(
        self,
        learning_rate: Any,
        initial_accumulator_value: float = 0.1,
        l1_regularization_strength: Any = 0.0,
        l2_regularization_strength: Any = 0.0,
        use_locking: bool = False,
        name: str = "ProximalAdagrad",
    ) -> None:
        check_positive(initial_accumulator_value=initial_accumulator_value)
        l1, l2 = l1_regularization_strength, l2_regularization_strength
        slots = {"accumulator": initial_accumulator_value}
        super().__init__(
            use_locking, name, update_rules.PROXIMAL_ADAGRAD, slots, learning_rate=learning_rate, l1=l1, l2=l2
        )
