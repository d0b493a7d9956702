"""A file is data: it supplies no code, its damage is a DataLossError, and saving harms no other folder."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

import flowlab.v1 as tf
import flowlab.v2 as tf2

HERE = Path(__file__).parent


def rewrite(path, edit):
    """Change a file's document and arrays, and keep its checksums right."""
    with np.load(path) as archive:
        members = dict(archive)
    document = json.loads(members["document"].tobytes())
    edit(document, members)
    members["document"] = np.frombuffer(json.dumps(document).encode(), np.uint8)
    with open(path, "wb") as file:
        np.savez(file, **members)


@pytest.fixture
def meta(tmp_path):
    with tf.Graph().as_default():
        x, w = tf.placeholder(tf.float32, [2, 2], name="x"), tf.Variable(np.eye(2, dtype="f"), name="w")
        total = tf.reduce_sum(tf.exp(tf.matmul(x, w, name="product"), name="exp"), 1, name="sum")
        tf.cond(total[0] > 0, lambda: total, lambda: -total, name="cond")
        tf.strings.lower(tf.constant("A", name="text"), name="lower")
        tf.print(x, name="print")
        tf.py_func(abs, [x], tf.float32, name="python")
        tf.train.export_meta_graph(tmp_path / "g.meta")
    return tmp_path / "g.meta"


def of_type(graph, op_type):
    return next(entry for entry in graph["operations"] if entry["type"] == op_type)


def attribute(op_type, name, value):
    return lambda graph: of_type(graph, op_type)["attrs"].update({name: value})


def field(op_type, **fields):
    return lambda graph: of_type(graph, op_type).update(fields)


EDITS = {
    "text for an axis": attribute("Sum", "axis", "print('ran')"),
    "text inside an axis": attribute("Sum", "axis", {"tuple": ["print('ran')"]}),
    "text for a flag": attribute("MatMul", "transpose_a", "print('ran')"),
    "an attribute too many": attribute("Sum", "extra", 1),
    "NumPy's own keyword": attribute("Exp", "out", {"value": {"array": 0}}),
    "a method's name": attribute("StringLower", "case", "__reduce__"),
    "a stream's name": attribute("PrintV2", "stream", "stdin"),
    "an unknown form": attribute("Sum", "axis", {"code": "1"}),
    "a missing array": attribute("Const", "value", {"value": {"array": 999}}),
    "a constant that is no array": attribute("Const", "value", "1"),
    "a number for a branch": attribute("If", "then_branch", 1),
    "a missing subgraph": attribute("If", "then_branch", {"subgraph": 9}),
    "a missing attribute": field("Sum", attrs={}),
    "a Python call": field("PyFunc", attrs={"func": "print", "Tout": {"list": [{"dtype": "float32"}]}}),
    "an input too many": field("Exp", inputs=["x:0", "x:0"]),
    "an input too few": field("MatMul", inputs=["x:0"]),
    "an input from later": field("Exp", inputs=["sum:0"]),
    "an operation as an input": field("Exp", inputs=["x"]),
    "text for a size": field("Placeholder", outputs=[["float32", ["print('ran')", 2]]]),
    "a negative size": field("Placeholder", outputs=[["float32", [-2, 2]]]),
    "another dtype": field("Sum", outputs=[["int32", [2]]]),
    "no output": field("Exp", outputs=[]),
    "a line in a name": field("PrintV2", name="a\nprint('ran')"),
    "a name twice": field("PrintV2", name="x"),
    "an unknown effect": field("Sum", effect="runs"),
    "a bad device": field("Sum", device="?"),
    "a subgraph inside itself": lambda graph: graph["subgraphs"][0]["operations"].append(
        {**of_type(graph, "If"), "name": "again", "inputs": []}
    ),
    "a missing result": lambda graph: graph["subgraphs"][0].update(results=["nothing:0"]),
    "a variable that is none": lambda graph: graph["variables"][0].update(handle="x:0"),
    "text for a seed": lambda graph: graph.update(seed="1"),
    "code for a function's name": lambda graph: graph["calls"][0].update(function="print('ran')"),
    "no operations": lambda graph: graph.pop("operations"),
}


@pytest.mark.parametrize("name", EDITS)
def test_an_edited_graph_is_refused_before_anything_is_added(meta, name):
    rewrite(meta, lambda document, _: EDITS[name](document["graph"]))
    with pytest.raises(tf.errors.DataLossError, match="g.meta is damaged"):
        tf.train.import_meta_graph(meta)
    assert not tf.get_default_graph().get_operations() and not tf.global_variables()


def test_the_unedited_graph_runs(meta):
    tf.train.import_meta_graph(meta)
    assert tf.Session().run("lower:0") == b"a"


def test_a_false_shape_that_was_declared_still_loads(tmp_path):
    with tf.Graph().as_default():
        x = tf.placeholder(tf.float32, name="x")
        claimed = tf.identity(x)
        tf.add(claimed, [1.0, 2.0], name="y")
        claimed.set_shape([3])
        tf.train.export_meta_graph(tmp_path / "g.meta")
    tf.train.import_meta_graph(tmp_path / "g.meta")
    assert tf.Session().run("y:0", {"x:0": [1, 1]}).tolist() == [2, 3]


def test_a_loaded_graph_writes_no_file(meta, tmp_path):
    target = tmp_path / "startup.py"
    rewrite(meta, lambda document, _: attribute("PrintV2", "stream", f"file://{target}")(document["graph"]))
    tf.train.import_meta_graph(meta)
    with pytest.raises(tf.errors.UnknownError, match="writes to a file"):
        tf.Session().run("print", {"x:0": np.eye(2)})
    assert not target.exists()


def objects_as(text):
    def edit(document, members):
        reference = document["variables"]["_CHECKPOINTABLE_OBJECT_GRAPH"]
        members[f"arr_{reference['array']}"] = np.frombuffer(text, np.uint8)
        members[f"arr_{reference['lengths']}"] = np.array(len(text))

    return edit


DAMAGE = {
    "text for a version": lambda document, _: document.update(version="1"),
    "another format": lambda document, _: document.update(format="other"),
    "a list of variables": lambda document, _: document.update(variables=[]),
    "a lost array": lambda _, members: members.pop(f"arr_{len(members) - 2}"),
    "dates": lambda _, members: members.update(arr_0=np.zeros(1, "M8[s]")),
    "wrong lengths": lambda _, members: members.update({f"arr_{len(members) - 2}": np.array(3)}),
    "objects that are no JSON": objects_as(b"{"),
    "no objects": objects_as(b"[]"),
    "a part that is not there": objects_as(b'[{"w": 7}]'),
    "a value that is not there": objects_as(b'[{"w": 1}, "lost"]'),
    "an iterator's place": lambda _, members: members.update(arr_0=members["arr_0"][::-1]),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_damage_behind_good_checksums(tmp_path, name):
    checkpoint = tf2.train.Checkpoint(it=iter(tf2.data.Dataset.range(3)), w=tf2.Variable(1.0))
    prefix = checkpoint.write(tmp_path / "c")
    rewrite(prefix + ".index", DAMAGE[name])
    checkpoint.w.assign(2.0)
    with pytest.raises(tf.errors.DataLossError, match="c.index"):
        checkpoint.read(prefix)
    assert float(checkpoint.w) == 2


def test_a_changed_bit_is_harmless_or_a_data_loss(tmp_path):
    prefix = tf2.train.Checkpoint(w=tf2.Variable(1.5)).write(tmp_path / "c")
    file = Path(prefix + ".index")
    whole, refused = file.read_bytes(), 0
    for place in range(len(whole)):
        file.write_bytes(whole[:place] + bytes([whole[place] ^ 1 << place % 8]) + whole[place + 1 :])
        try:
            assert tf.train.load_variable(prefix, "w/.ATTRIBUTES/VARIABLE_VALUE") == 1.5
        except tf.errors.DataLossError:
            refused += 1
    assert refused > len(whole) / 2


@pytest.fixture
def session():
    with tf.Session() as session:
        session.run(tf.Variable(4.0, name="w").initializer)
        yield session


@pytest.mark.parametrize("folder", ["model/", "./", "모델 1//"])
def test_a_prefix_may_end_in_a_slash(session, tmp_path, monkeypatch, folder):
    monkeypatch.chdir(tmp_path)
    tf.train.Saver().save(session, folder)
    assert tf.train.load_variable(folder, "w") == 4
    with tf.Session(graph=tf.Graph()) as later:
        prefix = tf.train.latest_checkpoint(folder)
        tf.train.import_meta_graph(prefix + ".meta").restore(later, prefix)
        assert later.run("w:0") == 4


def test_so_may_an_object_checkpoints(tmp_path):
    prefix = tf2.train.Checkpoint(w=tf2.Variable(1.0)).write(f"{tmp_path}/new/")
    assert tf.train.load_variable(prefix, "w/.ATTRIBUTES/VARIABLE_VALUE") == 1


def test_the_first_releases_list_for_such_a_prefix_is_understood():
    prefix, session = tf.train.latest_checkpoint(HERE / "format_1" / "slash"), tf.Session()
    tf.train.import_meta_graph(prefix + ".meta").restore(session, prefix)
    assert session.run("w:0") == 4


def saved_in(folder):
    return sorted(path.stem for path in folder.glob("*.index"))


def test_a_saver_rotates_each_folder_by_itself(session, tmp_path):
    saver = tf.train.Saver(max_to_keep=2)
    saver.save(session, tmp_path / "best" / "m", 0)
    for step in range(1, 5):
        saver.save(session, tmp_path / "run" / "m", step)
    assert (saved_in(tmp_path / "best"), saved_in(tmp_path / "run")) == (["m-0"], ["m-3", "m-4"])


def test_a_saver_deletes_nothing_where_the_process_has_moved_to(session, tmp_path, monkeypatch):
    theirs = tmp_path / "theirs"
    tf.train.Saver().save(session, theirs / "m", 1)
    saver = tf.train.Saver(max_to_keep=1)
    for step, folder in enumerate([tmp_path, theirs], 1):
        monkeypatch.chdir(folder)
        saver.save(session, "m", step)
    assert saved_in(theirs) == ["m-1", "m-2"]


@pytest.mark.parametrize("listed", ["{root}/thesis/ckpt-1", "../thesis/ckpt-1", "link/ckpt-1"])
@pytest.mark.parametrize("by_saver", [False, True])
def test_a_list_cannot_have_another_folders_checkpoint_deleted(tmp_path, listed, by_saver):
    checkpoint, copy = tf2.train.Checkpoint(w=tf2.Variable(1.0)), tmp_path / "copy"
    checkpoint.save(tmp_path / "thesis" / "ckpt")
    copy.mkdir()
    os.symlink(tmp_path / "thesis", copy / "link")
    path = listed.format(root=tmp_path).replace("\\", "\\\\")  # As TensorFlow escapes a path on Windows.
    (copy / "checkpoint").write_text(
        f'model_checkpoint_path: "{path}"\nall_model_checkpoint_paths: "{path}"\n'
    )
    if by_saver:
        saver = tf2.compat.v1.train.Saver([checkpoint.w], max_to_keep=1)
        saver.recover_last_checkpoints(tf.train.get_checkpoint_state(copy).all_model_checkpoint_paths)
        saver.save(None, copy / "ckpt", 2)
    else:
        tf2.train.CheckpointManager(checkpoint, copy, 1).save()
    assert (saved_in(tmp_path / "thesis"), saved_in(copy)) == (["ckpt-1"], ["ckpt-2"])


def test_a_manager_finds_checkpoints_that_it_named_into_a_subfolder(tmp_path):
    checkpoint = tf2.train.Checkpoint(w=tf2.Variable(1.0))
    for _ in range(3):
        tf2.train.CheckpointManager(checkpoint, tmp_path, 2, checkpoint_name="sub/c").save()
    assert saved_in(tmp_path / "sub") == ["c-2", "c-3"]
