"""Windows neither deletes nor replaces a file that is open. `.ci/test-under-wine` runs these with its rules."""

import os
import shutil
import threading
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

import flowlab.v1 as tf
import flowlab.v2 as tf2
from flowlab.dashboard.watching import keep_going
from flowlab.summary.embeddings import read_vectors
from flowlab.summary.events import EventReader
from flowlab.summary.projector_config import CONFIG_FILE, read_config


def steps_in(folder):
    (file,) = folder.glob("*tfevents*")
    first, *events = tf.train.summary_iterator(file)
    assert first.file_version == "brain.Event:2"
    return [event.step for event in events]


def log_in_v1(folder):
    writer = tf.summary.FileWriter(folder)
    return lambda step: writer.add_summary(tf.Summary(), step)


def log_in_v2(folder):
    writer = tf2.summary.create_file_writer(folder)

    def log(step):
        with writer.as_default():
            tf2.summary.scalar("loss", 1.0, step)

    return log


@pytest.mark.parametrize("start_log", [log_in_v1, log_in_v2])
def test_a_cell_can_clear_its_log_folder_while_the_last_runs_writer_lives(tmp_path, start_log):
    folder = tmp_path / "logs"
    first = start_log(folder)
    first(1)
    if psutil.LINUX:  # It would delete an open file too.
        assert not [each for each in psutil.Process().open_files() if str(folder) in each.path]
    shutil.rmtree(folder)
    start_log(folder)(2)
    assert steps_in(folder) == [2]


@pytest.mark.parametrize("start_log", [log_in_v1, log_in_v2])
def test_a_writer_goes_on_after_its_folder_was_cleared(tmp_path, start_log):
    log = start_log(tmp_path / "logs")
    log(1)
    shutil.rmtree(tmp_path / "logs")
    log(2)
    log(3)
    assert steps_in(tmp_path / "logs") == [2, 3]


def test_a_log_folder_can_be_cleared_while_it_is_being_read(tmp_path):
    folder = tmp_path / "기록 1"
    log_in_v1(folder)(1)
    (file,) = folder.iterdir()
    events = EventReader(file).read()
    next(events)
    if psutil.LINUX:
        assert str(file) not in [each.path for each in psutil.Process().open_files()]
    shutil.rmtree(folder)
    assert [event.step for event in events] == [1]
    with pytest.raises(FileNotFoundError, match="기록"):
        next(EventReader(file).read())


def test_a_save_and_a_clearing_go_through_while_a_boards_thread_is_in_the_folder(tmp_path):
    tf.Variable(1.0)
    sess, saver, folder = tf.Session(), tf.train.Saver(), tmp_path / "logs"
    sess.run(tf.global_variables_initializer())
    saver.save(sess, str(folder / "model"), 1)
    entered = threading.Semaphore(0)

    def turn(holding):
        with holding:
            entered.release()
            time.sleep(0.3)
        yield 0

    keep_going(turn((folder / "checkpoint").open()))
    entered.acquire()
    assert saver.save(sess, str(folder / "model"), 2) == tf.train.latest_checkpoint(folder)
    keep_going(turn(os.scandir(folder)))
    entered.acquire()
    shutil.rmtree(folder)
    assert not folder.exists()


def test_a_save_goes_through_while_a_viewer_reads_the_embedding_table(tmp_path, monkeypatch):
    words = tf.Variable(np.eye(2, dtype=np.float32), name="words")
    sess, saver = tf.Session(), tf.train.Saver()
    sess.run(words.initializer)
    projector = tf.contrib.tensorboard.plugins.projector
    config = projector.ProjectorConfig()
    config.embeddings.add().tensor_name = words.name
    projector.visualize_embeddings(tmp_path, config)

    def shown_after_saving(scale):
        sess.run(words.assign(scale * np.eye(2)))
        saver.save(sess, str(tmp_path / "model"))
        config = read_config(tmp_path / CONFIG_FILE)
        return read_vectors(tmp_path, config, config.embeddings[0]).tolist()

    def replace_as_on_windows(source, target, replace=Path.replace):
        if target == table and not reader.closed:
            raise PermissionError
        return replace(source, target)

    assert shown_after_saving(1) == [[1, 0], [0, 1]]
    (table,) = tmp_path.glob("*.tsv")
    with table.open() as reader:
        if not psutil.WINDOWS:
            monkeypatch.setattr(Path, "replace", replace_as_on_windows)
        assert shown_after_saving(2) == [[2, 0], [0, 2]]
        assert shown_after_saving(3) == [[3, 0], [0, 3]]
    assert shown_after_saving(4) == [[4, 0], [0, 4]]
    assert list(tmp_path.glob("*.tsv")) == [table]
