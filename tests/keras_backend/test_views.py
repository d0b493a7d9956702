"""What a Keras model, and a recorded step of one, show."""

import pickle

import numpy as np
import pytest

import flowlab
import flowlab.v2 as tf
from flowlab.explain.naming.names import name_of
from flowlab.traces import recorder
from flowlab.traces.scenes import scene_of

keras = tf.keras
x = np.random.default_rng(0).normal(size=(40, 4)).astype("float32")
y = x[:, :3].argmax(axis=1)
LOSS = "sparse_categorical_crossentropy"


def classifier(optimizer="adam", **options):
    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [
            keras.Input((4,)),
            keras.layers.Dense(5, activation="relu", name="hidden"),
            keras.layers.Dense(3, activation="softmax", name="out"),
        ]
    )
    model.compile(optimizer, LOSS, metrics=["accuracy"], **options)
    return model


def one_step(model, *data):
    with flowlab.record() as traces:
        model.train_on_batch(*data)
    (trace,) = traces
    return trace


def boxes(subject):
    return [(box.id, box.subtitle) for box in scene_of(subject).diagram.groups]


def own_model(**methods):
    class Net(keras.Model):
        def __init__(self):
            super().__init__()
            self.fc1 = keras.layers.Dense(5, activation="tanh")
            self.fc2 = keras.layers.Dense(3)

        def call(self, x):
            h = self.fc1(x)
            return self.fc2(h)

    return type("Net", (Net,), methods)()


@pytest.mark.filterwarnings("ignore:.*does not support masking")
def test_a_layers_box_has_the_shape_of_its_result_and_not_of_a_mask_or_a_state():
    words = keras.Input((3,), dtype="int32")
    rows = keras.layers.Embedding(6, 5, mask_zero=True, name="table")(words)
    every, last = keras.layers.SimpleRNN(4, return_sequences=True, return_state=True, name="rnn")(rows)
    model = keras.Model(words, every[:, 0] + last)
    model.compile("sgd", "mse")
    groups = scene_of(one_step(model, np.array([[1, 2, 0]] * 2), np.ones((2, 4)))).diagram.groups
    shapes = {each.label: each.shape for each in groups}
    assert (shapes["table"], shapes["rnn"]) == ("(2, 3, 5)", "(2, 3, 4)")


def test_one_of_keras_ops_lists_its_arguments_in_their_order():
    model = keras.Sequential([keras.Input((4,)), keras.layers.BatchNormalization(name="n")])
    model.compile("sgd", "mse")
    texts = " ".join(step.text for step in scene_of(one_step(model, x, x)).steps)
    assert "batch_normalization(x, moments#1, moments#2, n.beta, n.gamma)" in texts


def test_a_model_draws_itself_by_layer():
    model = classifier()
    assert boxes(model) == [("hidden/", "Dense, relu"), ("out/", "Dense, softmax")]
    assert "43 parameters" in model._repr_mimebundle_()["text/plain"]
    assert "(None, 5)" in flowlab.show(model).svg


def test_branches_shared_layers_and_nested_models_are_drawn():
    left, right = keras.Input((4,), name="left"), keras.Input((4,), name="right")
    tower = keras.Sequential([keras.layers.Dense(3, name="a"), keras.layers.Dense(2, name="b")], name="tower")
    joined = keras.layers.Concatenate(name="both")([tower(left), tower(right)])
    diagram = scene_of(keras.Model([left, right], joined)).diagram
    assert [each.label for each in diagram.groups if not each.parent] == [
        "tower(left)",
        "tower(right)",
        "both",
    ]
    assert sum(node.kind == "variable" for node in diagram.nodes) == 4
    assert [node.outputs[0].name for node in diagram.nodes if node.kind == "placeholder"] == ["left", "right"]


def test_a_subclassed_model_lists_its_layers_until_it_is_built():
    model = own_model()
    assert "not built yet" in (text := scene_of(model).text) and "fc1: Dense, tanh; ?" in text
    assert not model.built
    model(x)
    assert boxes(model) == [("fc1/", "Dense, tanh"), ("fc2/", "Dense")]


def test_a_model_that_needs_values_is_listed():
    model = own_model(call=lambda self, x: self.fc2(self.fc1(x.numpy())))
    model.fc1.build((None, 4))
    model.fc2.build((None, 5))
    model.build((None, 4))
    assert "so the layers are listed" in scene_of(model).text


def test_a_step_is_forward_backward_and_update_and_nothing_else():
    model = classifier()
    before = model.evaluate(x, y, batch_size=40, verbose=0)[0]
    scene = scene_of(trace := one_step(model, x, y))
    assert scene.title == f"`model.train_on_batch(*data) → {before:.4g}`"
    assert [each.phase for each in scene.steps] == ["forward"] * 7 + ["backward"] * 6 + ["update"] * 4
    assert [node.symbol for node in scene.diagram.nodes if node.symbol] == [
        *("@", "+", "relu", "@", "+", "softmax", "cross_entropy", "update")
    ]
    assert "beta1" in trace.element(model.layers[0].kernel, (0, 0), updated=True).text


def test_each_step_lights_the_line_that_made_its_layer():
    scene = scene_of(one_step(classifier(), x, y))
    lines = [scene.source.lines[each.spot.line].text for each in scene.steps]
    assert all('"hidden"' in each for each in lines[:3] + lines[10:13])
    assert all('"out"' in each for each in lines[3:6] + lines[8:10])
    assert all(".compile(" in each for each in lines[6:8] + lines[13:])
    beside_chart = scene.stretches[-1].tell()[1].blocks[-1].lines
    assert ['"hidden"' in each.text for each in beside_chart if each.tone] == [True]


def test_elements_and_experiments_take_keras_weights_and_outputs():
    model = classifier("sgd")
    hidden, out = model.layers
    kernel, expected = hidden.kernel.numpy(), hidden(x).numpy()
    trace = one_step(model, x, y)
    np.testing.assert_allclose(trace.value(hidden.output), expected, rtol=1e-6)
    assert trace.element(hidden, (3, 1)).value == pytest.approx(expected[3, 1])
    assert trace.element(out.output, (3, 1)).reads(hidden.output) == [(3, each) for each in range(5)]
    gradient = trace.element(hidden.kernel, (0, 1), gradient=True).value
    assert hidden.kernel.numpy()[0, 1] == pytest.approx(kernel[0, 1] - 0.01 * gradient)
    assert [name for name, _ in trace.gradient_sizes()] == ["hidden", "out"]
    assert trace.check_gradients(out.bias).passed


def test_fit_gives_a_curve_and_says_where_each_step_was():
    model, unrecorded = classifier(), classifier()
    options = {"epochs": 2, "batch_size": 12, "validation_split": 0.2, "shuffle": False, "verbose": 0}
    with flowlab.record() as traces:
        history = model.fit(x, y, **options)
    assert history.history == unrecorded.fit(x, y, **options).history
    assert "loss went from" in repr(traces) and repr(traces).count("fed x:") == 1
    assert "`model.fit(x, y, …)` epoch 1, batch 2: `loss = " in scene_of(traces[1]).title
    assert "validation after epoch 2, batch 1" in scene_of(traces[-1]).title


def test_a_long_fit_keeps_few_steps(monkeypatch):
    monkeypatch.setattr(recorder, "MOST_TRACES", 10)
    with flowlab.record() as traces:
        classifier().fit(x, y, epochs=3, batch_size=2, verbose=0)
    assert len(traces) <= 10 and traces.numbers[0] == 1 and traces.numbers[-1] == 60


def test_evaluate_and_predict_only_go_forward():
    model = classifier()
    with flowlab.record() as traces:
        model.evaluate(x, y, batch_size=40, verbose=0)
        model.predict(x, batch_size=40, verbose=0)
    assert [[each.phase for each in scene_of(trace).steps] for trace in traces] == [
        ["forward"] * 7,
        ["forward"] * 6,
    ]


def train_step(self, data):
    inputs, labels = data
    with tf.GradientTape() as tape:
        error = keras.losses.SparseCategoricalCrossentropy(from_logits=True)(labels, self(inputs))
    self.optimizer.apply_gradients(zip(tape.gradient(error, self.weights), self.weights, strict=True))
    return {"loss": error}


@pytest.mark.parametrize("run_eagerly", [False, True])
def test_a_train_step_of_ones_own_keeps_its_names(run_eagerly):
    model = own_model(train_step=train_step)
    model.compile("sgd", run_eagerly=run_eagerly)
    scene = scene_of(one_step(model, x, y))
    assert [box.id for box in scene.diagram.groups] == ["fc1/", "fc2/"]
    assert [each.phase for each in scene.steps] == ["forward"] * 6 + ["backward"] * 6 + ["update"] * 4
    assert "∂error/∂fc1.kernel" in scene.text


def test_a_custom_loop_opens_by_layer():
    model = classifier()
    with flowlab.record() as traces:
        with tf.GradientTape() as tape:
            loss = keras.losses.get("SparseCategoricalCrossentropy")(y, model(x))
        model.optimizer.apply(tape.gradient(loss, model.weights), model.weights)
    scene = scene_of(traces[0])
    assert [box.label for box in scene.diagram.groups] == ["model", "hidden", "out"]
    assert [each.phase for each in scene.steps].count("update") == 4 and len(scene.steps) <= 25


@pytest.mark.parametrize("kind", ["SimpleRNN", "GRU", "LSTM"])
def test_a_recurrent_layer_opens_by_time_step(kind):
    layers = [keras.layers.Embedding(9, 2, name="words"), getattr(keras.layers, kind)(3, name="rnn")]
    model = keras.Sequential([*layers, keras.layers.Dense(1, name="out")])
    model.compile("adam", "mse")
    trace = one_step(model, np.arange(8).reshape(2, 4), np.ones(2))
    assert [len(loop.inside) for each in trace.steps for loop in each.inside if loop.inside] == [4, 4]
    assert [name for name, _ in trace.gradient_sizes()] == ["h0", "h1", "h2", "h3"]
    assert ("rnn/", kind) in boxes(trace) and ("rnn/for t/t = 3/", "") in boxes(trace)
    assert "rnn" in scene_of(model).text


def test_a_forward_pass_that_writes_is_still_told_first():
    layers = [keras.layers.BatchNormalization(), keras.layers.Dropout(0.5), keras.layers.Dense(1)]
    model = keras.Sequential(layers)
    model.compile("sgd", keras.losses.MeanSquaredError())
    with flowlab.record() as traces:
        model.fit(x, y, batch_size=10, verbose=0)
    phases = [each.phase for each in scene_of(traces[0]).steps if each.phase != "update"]
    assert phases == sorted(phases, reverse=True)
    assert "moving_mean" in repr(traces) and "seed" not in repr(traces)


def test_a_penalty_is_one_node_and_a_loss_of_ones_own_a_box():
    def gap(truth, guess):
        return tf.abs(truth - guess)

    model = keras.Sequential([keras.layers.Dense(1, kernel_regularizer="l2", name="line")])
    model.compile("sgd", gap)
    trace = one_step(model, x, y)
    assert boxes(trace) == [("line/", "Dense"), ("gap/", "Loss")]
    assert {"l2", "reduce"} <= {node.symbol for node in scene_of(trace).diagram.nodes}


def test_a_model_that_was_drawn_and_recorded_still_pickles():
    model = classifier()
    flowlab.show(model), one_step(model, x, y)
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(model)).predict_on_batch(x), model.predict_on_batch(x)
    )


def test_a_loss_function_is_one_step():
    w = tf.Variable([1.0, 2.0])
    with flowlab.record() as traces:
        with tf.GradientTape() as tape:
            loss = keras.losses.mse([1.0, 1.0], w)
        tape.gradient(loss, w)
    forward, backward = traces[0].steps
    assert forward.text.startswith("loss = mean_squared_error(") and backward.phase == "backward"


def test_a_message_names_a_weight_by_the_learners_name_for_its_layer():
    net, model = own_model(), classifier()
    memory = keras.layers.LSTM(2)
    net(x), memory(x[..., None])
    names = [name_of(each.own) for each in (net.fc2.bias, model.weights[0], memory.weights[1])]
    assert names == ["fc2.bias", "hidden.kernel", "memory.recurrent_kernel"]
