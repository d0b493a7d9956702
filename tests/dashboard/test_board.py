import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import flowlab
import flowlab.v1 as tf

LOGS = Path(__file__).with_name("logs")
LINE = [[0, 0, 0], [1, 2, 2], [2, 4, 4], [3, 6, 6]]


def test_structured_program(structured_log, tmp_path):
    board = flowlab.board(tmp_path)
    assert {tag: board.scalars(tag) for tag in structured_log} == structured_log
    assert "summaries/output: 10 values at steps 1 to 10: 26, 37, 16, 12, 59, 9, 32, 27, 2, 135" in repr(
        board
    )
    assert "summaries/order: step 10: 3 values from 4 to 6" in repr(board)
    assert "transformation/" in repr(board)
    assert str(tmp_path) not in repr(board)


def test_logs_of_real_tensorflow():
    board = flowlab.board(LOGS)
    assert board.runs == ["tensorflow1", "tensorflow2"]
    assert board.scalars("loss", "tensorflow1")[:2] == [(0, 9), (1, pytest.approx(3.24))]
    assert board.scalars("loss", "tensorflow2")[:2] == [(0, 8), (1, 4)]
    for line in [
        "W [tensorflow1]: step 4: 2 values from −0.3056 to 0.6944",
        "W [tensorflow2]: step 4: 4 values from 0 to 8",
        "pic [tensorflow1]: step 4: 1 image",
        "pic [tensorflow2]: step 4: 1 image",
        "note [tensorflow1]: step 4: 'hello'",
        "note [tensorflow2]: step 4: 'hello'",
        "words:0 [tensorflow1]: 4 vectors of length 3",
        "VARIABLE_VALUE [tensorflow2]: 4 vectors of length 3",
        "a, b, c, d",
        "model/",
        "Relu",
    ]:
        assert line in repr(board)


def test_runs_are_subfolders_in_natural_order(log_scalars, tmp_path):
    for run in ("run10", "run2", "실험 1/train"):
        log_scalars([len(run)], run)
    board = flowlab.board(tmp_path)
    assert board.runs == ["run2", "run10", "실험 1/train"]
    assert board.scalars("loss", "run10") == [(0, 5)]
    with pytest.raises(LookupError, match="3 scalars match.*run10"):
        board.scalars("loss")


def test_a_log_cut_off_anywhere_shows_its_whole_records_and_then_the_rest(log_scalars, tmp_path):
    file = log_scalars([1, 2, 3], start=1)
    whole = file.read_bytes()
    file.write_bytes(b"")
    board, counts = flowlab.board(tmp_path), []
    for size in range(len(whole) + 1):
        file.write_bytes(whole[:size])
        text = repr(board)
        assert "damaged" not in text
        counts.append(len(board.scalars("loss")) if "loss" in text else 0)
    assert counts == sorted(counts) and set(counts) == {0, 1, 2, 3} and counts[-2] == 2
    file.write_bytes(whole[:-5])
    assert "last record is unfinished" in repr(board)


@settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.floats(0, 1), st.binary(min_size=1, max_size=20))
def test_damage_costs_only_the_records_that_it_touches(log_scalars, tmp_path, place, rubbish):
    shutil.rmtree(tmp_path / "run", ignore_errors=True)
    file = log_scalars(range(20), "run")
    whole = file.read_bytes()
    at = int(place * (len(whole) - 60))
    file.write_bytes(whole[:at] + rubbish + whole[at + len(rubbish) :])
    board = flowlab.board(tmp_path)
    assert len(board.scalars("loss")) >= 18 and all(step == value for step, value in board.scalars("loss"))
    assert ("damaged in one place" in repr(board)) == (file.read_bytes() != whole)


def test_an_open_writer_shows_at_once_and_a_deleted_log_goes(tmp_path):
    board = flowlab.board(tmp_path / "later")
    assert "does not exist yet" in repr(board)
    writer = tf.summary.FileWriter(tmp_path / "later")
    for step in range(3):
        writer.add_summary(tf.Summary(value=[{"tag": "loss", "simple_value": step}]), step)
        assert board.scalars("loss")[-1] == (step, step)
    writer.close()
    shutil.rmtree(tmp_path / "later")
    assert board.runs == []


def test_running_again_replaces_the_steps_that_it_repeats(log_scalars, tmp_path):
    log_scalars([1, 2, 3, 4])
    log_scalars([30], start=2)
    board = flowlab.board(tmp_path)
    assert board.scalars("loss") == [(0, 1), (1, 2), (2, 30)]
    assert "logged again" in repr(board)


def test_a_long_log_gives_a_small_board(log_scalars, tmp_path):
    log_scalars(np.linspace(1, 2, 20).tolist(), "short")
    log_scalars(np.linspace(1, 2, 30_000).tolist(), "long")
    for run in ("short", "long"):
        flowlab.board(tmp_path / run).save(tmp_path / f"{run}.html")
    assert (tmp_path / "long.html").stat().st_size - (tmp_path / "short.html").stat().st_size < 25_000
    board = flowlab.board(tmp_path / "long")
    assert len(board.scalars("loss")) == 30_000
    assert len(board.svg) < 5_000


def test_a_boards_svg_asks_nothing_of_css(log_scalars, tmp_path):
    log_scalars([3.0, 2.0], "run")
    svg = flowlab.board(tmp_path / "run").svg
    assert "style" not in svg and "light-dark" not in svg and 'stroke="#0b62b4"' in svg


@pytest.mark.parametrize("configure_first", [True, False])
def test_embeddings_follow_the_checkpoint(log_embedding, tmp_path, configure_first):
    log_embedding(LINE, b"a\nb\nc\nd\n", configure_first)
    text = repr(flowlab.board(tmp_path))
    assert "words:0: 4 vectors of length 3" in text
    assert "component 1 (100% of the variance)" in text and "a, b, c, d" in text


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("\ufeff하나\r\n둘\r\n셋\r\n넷\r\n\r\n".encode(), "\n    하나, 둘, 셋, 넷"),
        (b"word\tkind\na\tx\nb\tx\nc\ty\nd\ty", "a, b, c, d\n    x, y"),
        (b"a\nb\nc\n", "3 labels for 4 vectors"),
        (b"word\na\nb\nc\nd\n", "5 labels for 4 vectors"),
        ("하나\n둘\n셋\n넷\n".encode("cp949"), "should be UTF-8"),
    ],
)
def test_label_files(log_embedding, tmp_path, labels, expected):
    log_embedding(LINE, labels)
    assert expected in repr(flowlab.board(tmp_path))


def test_tags_stay_text(tmp_path):
    tag = "</script><b>&\x01손실"
    with tf.summary.FileWriter(tmp_path) as writer:
        writer.add_summary(tf.Summary(value=[{"tag": tag, "simple_value": float("nan")}]), 3)
    board = flowlab.board(writer)
    assert "</script><b>&\ufffd손실" in "".join(ElementTree.fromstring(board.svg).itertext())
    board.save(tmp_path / "board.html")
    assert (tmp_path / "board.html").read_text(encoding="utf-8").count("</script>") == 1


def test_bad_arguments(log_scalars, tmp_path):
    with pytest.raises(NotADirectoryError, match="is a file"):
        flowlab.board(log_scalars([1]))
    with pytest.raises(TypeError, match="NoneType"):
        flowlab.board(None)
    with pytest.raises(ValueError, match="histograms"):
        flowlab.board(tmp_path, tab="plots")
    with pytest.raises(ValueError, match="0.99"):
        flowlab.board(tmp_path, smoothing=1)
    with pytest.raises(ValueError, match="html"):
        flowlab.board(tmp_path).save(tmp_path / "board.png")
