"""Steps as figures, and worksheets."""

import re
import sys
from xml.etree import ElementTree

import numpy as np
import pypdf
import pytest
from PIL import Image

import flowlab
import flowlab.v1 as tf
import flowlab.v2 as tf2

SVG = "{http://www.w3.org/2000/svg}"
VALUES, GRADIENTS = {"221", "240", "57600"}, {"480", "8160"}


@pytest.fixture
def sess():
    with tf.Graph().as_default(), tf.Session() as session:
        yield session


@pytest.fixture
def trace(sess):
    """Three steps forward, three back, and an update."""
    x = tf.placeholder(tf.float32)
    w = tf.Variable(13.0)
    product = w * x
    total = product + 19
    loss = total**2
    train = tf.train.GradientDescentOptimizer(0.5).minimize(loss)
    sess.run(tf.global_variables_initializer())
    return sess.trace(train, {x: 17.0})


@pytest.fixture
def korean():
    flowlab.set_language("ko")
    yield
    flowlab.set_language("en")


def lines_in(svg):
    return ["".join(each.itertext()) for each in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def numbers_in(svg):
    """In all of its text, shown or not."""
    return set(re.findall(r"\d+(?:\.\d+)?", " ".join(ElementTree.fromstring(svg).itertext())))


def step_of(trace, step, folder):
    trace.save(folder / "step.svg", step=step)
    return (folder / "step.svg").read_text(encoding="utf-8")


def test_a_step_holds_nothing_of_later_steps(trace, tmp_path):
    arrivals = {"221": 1, "240": 2, "57600": 3, "480": 4, "8160": 6, "4067": 7}
    for step in range(1, 8):
        svg = step_of(trace, step, tmp_path)
        assert numbers_in(svg) & set(arrivals) == {each for each, at in arrivals.items() if at <= step}
        assert any(line.startswith(f"Step {step} of 7") for line in lines_in(svg))


def test_a_plans_result_shows_only_from_the_last_pass_that_rewrites(sess, tmp_path):
    x = tf.placeholder(tf.float32, [9])
    plan = sess.plan(tf.exp(x) + tf.exp(x), {x: np.zeros(9)})
    pages = [lines_in(step_of(plan, step, tmp_path)) for step in range(1, 7)]
    assert [lines.count("exp") for lines in pages] == [2, 2, 2, 3, 3, 3]
    assert ["?" in lines for lines in pages] == [True, True, True, False, False, False]


def test_a_later_nan_is_not_flagged_early(sess, tmp_path):
    with pytest.warns(Warning, match="first NaN"):
        trace = sess.trace(tf.sqrt(tf.constant(1.0) - 5))
    assert ["nan" in step_of(trace, step, tmp_path).lower().replace("nanum", "") for step in (1, 2)] == [
        False,
        True,
    ]


def test_a_step_has_its_equation(trace, tmp_path):
    assert {"upstream", "local", "downstream", "∂loss", "∂w", "now"} <= set(
        lines_in(step_of(trace, 6, tmp_path))
    )


def test_a_step_on_matrices_has_its_grids_and_one_sum(sess, tmp_path):
    product = tf.constant([[2.0, 3.0], [0.0, 1.0]]) @ tf.constant([[11.0, 1.0], [13.0, 1.0]])
    assert {"2 × 11", "+ 3 × 13", "61"} <= set(lines_in(step_of(sess.trace(product), 1, tmp_path)))


def test_a_gradient_by_an_expression_has_brackets_and_a_transpose_has_a_font(sess, tmp_path):
    입력, w = tf.constant([[2.0, 3.0], [0.0, 1.0]]), tf.constant([[11.0, 1.0], [13.0, 1.0]])
    loss = tf.reduce_sum(입력 @ w)
    svg = step_of(sess.trace(tf.gradients(loss, [w])), 4, tmp_path)
    assert {"∂loss/∂(입력@w)", "입력ᵀ"} <= set(lines_in(svg))
    spans = ElementTree.fromstring(svg).iter(f"{SVG}tspan")
    assert [span.text for span in spans if span.get("font-family").startswith("DejaVu Sans,")] == ["ᵀ"]


def test_a_step_inside_a_loop_opens_its_turn(sess, tmp_path):
    _, h = tf.while_loop(lambda i, h: i < 3, lambda i, h: (i + 1, h * 7), [0, tf.constant(3.0)])
    svg = step_of(sess.trace(h), 4, tmp_path)
    assert "× 7" in lines_in(svg)
    assert numbers_in(svg) & {"21", "147", "1029"} == {"21", "147"}


def test_a_saved_svg_asks_nothing_of_css(trace, tmp_path):
    array = flowlab.show(np.eye(2))
    for svg in (step_of(trace, 5, tmp_path), flowlab.show(trace).svg, array.svg, trace.worksheet().svg):
        assert not re.search(r"style|var\(|light-dark|color-mix|currentColor|foreignObject|paint-order", svg)
        assert all(text.get("fill") for text in ElementTree.fromstring(svg).iter(f"{SVG}text"))


def test_a_pdf_has_a_page_for_each_step_with_its_text(trace, tmp_path, korean):
    trace.save(tmp_path / "모든 단계.pdf")
    pages = pypdf.PdfReader(tmp_path / "모든 단계.pdf").pages
    assert [re.search(r"(\d)/7\s*단계", page.extract_text())[1] for page in pages] == list("1234567")
    assert len({tuple(page.mediabox) for page in pages}) == 1


def test_one_step_as_png_and_pdf(trace, tmp_path):
    for name in ("step.PNG", "step.pdf"):
        trace.save(tmp_path / name, step=np.int64(4))
    (page,) = pypdf.PdfReader(tmp_path / "step.pdf").pages
    assert "Step 4 of 7" in page.extract_text()
    with Image.open(tmp_path / "step.PNG") as image:
        assert image.width > 1500
        assert (0xB0, 0x43, 0x00) in {colour for _, colour in image.convert("RGB").getcolors(1 << 20)}


def test_a_learners_text_stays_text(sess, tmp_path):
    trace = sess.trace(tf.constant('#panic("x")') + "<b>&")
    trace.save(tmp_path / "step.pdf", step=1)
    assert '#panic("x")<b>&' in pypdf.PdfReader(tmp_path / "step.pdf").pages[0].extract_text()


@pytest.mark.parametrize(
    ("name", "step", "error", "words"),
    [
        ("old.svg", 0, ValueError, "from 1 to 7"),
        ("old.png", 8, ValueError, "from 1 to 7"),
        ("old.pdf", -1, ValueError, "from 1 to 7"),
        ("old.svg", 2.5, TypeError, "whole number"),
        ("old.svg", True, TypeError, "whole number"),
        ("old.html", 3, ValueError, "#step=3"),
        ("old.jpg", 3, ValueError, r"\.png"),
    ],
)
def test_a_bad_request_overwrites_nothing(trace, tmp_path, name, step, error, words):
    (tmp_path / name).write_text("mine")
    with pytest.raises(error, match=words):
        trace.save(tmp_path / name, step=step)
    assert (tmp_path / name).read_text() == "mine"


def test_a_graph_that_did_not_run_has_no_steps(sess, tmp_path):
    with pytest.raises(ValueError, match="no steps"):
        flowlab.show(tf.constant(1.0) + 1).save(tmp_path / "u.svg", step=1)


def test_without_the_extra_only_svg_is_written(trace, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "typst", None)
    with pytest.raises(ImportError, match="extra `figures`"):
        trace.save(tmp_path / "steps.pdf")
    trace.save(tmp_path / "step.svg", step=1)
    assert [each.name for each in tmp_path.iterdir()] == ["step.svg"]


@pytest.mark.parametrize(
    ("blank", "given", "asked"),
    [("values", set(), VALUES), ("gradients", VALUES, GRADIENTS), ("both", set(), VALUES | GRADIENTS)],
)
def test_only_the_key_has_the_answers(trace, blank, given, asked):
    sheet, computed = trace.worksheet(blank), VALUES | GRADIENTS
    assert numbers_in(sheet.svg) & (computed | {"13", "17", "4067"}) == given | {"13", "17"}
    assert numbers_in(sheet.key.svg) & computed == given | asked


def test_no_size_or_shade_of_a_blank_tells_its_answer(sess):
    x = tf.constant([[1.0, -2.0], [3.0, 400.0]])
    sheets = []
    for factor in (2.0, -7.0):
        y = x @ x
        sheets.append(sess.trace(tf.nn.relu(y * factor)).worksheet().svg)
    shapes = [re.findall(r"<rect [^>]*level[^>]*>", each) for each in sheets]
    assert shapes[0] == shapes[1] != []


def test_a_worksheet_states_what_nobody_could_work_out(sess):
    data = np.array([11.0, 23.0], np.float32)
    noise = tf.random_uniform([], 100, 999, tf.int32, seed=1)
    w = tf.Variable(1.0)
    loss = tf.reduce_sum(w * data) * tf.cast(noise, tf.float32)
    train = tf.train.MomentumOptimizer(0.25, 0.75).minimize(loss)
    sess.run(tf.global_variables_initializer())
    trace = sess.trace(train)
    lines = lines_in(trace.worksheet().svg)
    assert {"data = [11, 23]", "accum = 0, lr = 0.25, momentum = 0.75", str(trace.value(noise))} <= set(lines)


def test_a_worksheet_writes_out_a_small_image_and_says_whose_gradient_it_asks_for(sess):
    image = tf.constant(np.arange(101, 126, dtype=np.float32).reshape(1, 5, 5, 1))
    kernel = tf.constant(np.ones((3, 3, 1, 1), np.float32))
    total = tf.reduce_sum(tf.nn.conv2d(image, kernel, [1, 1, 1, 1], "VALID"))
    sheet = sess.trace(tf.gradients(total, [kernel])).worksheet()
    pixels, sums = set(map(str, range(101, 126))), {"963", "1017", "1071"}
    assert numbers_in(sheet.svg) & (pixels | sums) == pixels
    assert numbers_in(sheet.key.svg) >= pixels | sums
    assert "takes the gradient of total" in " ".join(lines_in(sheet.svg))


def test_a_worksheet_states_a_window_a_long_literal_and_a_mask_but_not_what_dropout_gives(sess):
    image = tf.constant(np.full((1, 1, 5, 1), 37, np.float32))
    pooled = tf.nn.max_pool(image, [1, 1, 2, 1], [1, 1, 1, 1], "SAME")
    scaled = tf.reshape(pooled, [1, 5]) * [[1.0, 2.0, 3.0, 4.0, 5.0]]
    dropped = tf.nn.dropout(scaled, rate=0.75, seed=3)
    trace = sess.trace(dropped)
    sheet, results = trace.worksheet(), trace.value(dropped).astype(int)
    words = " ".join(lines_in(sheet.svg))
    assert "ksize = (1, 1, 2, 1)" in words
    assert "[[1, 2, 3, 4, 5]]" in words
    assert f"mask = {results.clip(max=1).tolist()}" in words
    assert str(results.max()) in numbers_in(sheet.key.svg) - numbers_in(sheet.svg)


def test_a_worksheet_says_which_turn_a_step_is_in(sess):
    _, h = tf.while_loop(lambda i, h: i < 2, lambda i, h: (i + 1, h * 7), [0, tf.constant(3.0)])
    titles = [line for line in lines_in(sess.trace(h).worksheet().svg) if line.startswith("Step")]
    assert [title[-6:-1] for title in titles] == ["i = 0", "i = 0", "i = 1", "i = 1"]


def test_a_tape_makes_a_worksheet(korean):
    x = tf2.Variable(13.0)
    with flowlab.record() as traces:
        with tf2.GradientTape() as tape:
            y = x**3
        tape.gradient(y, x)
    sheet = traces[-1].worksheet("gradients")
    assert "연습지" in lines_in(sheet.svg)
    assert numbers_in(sheet.svg) & {"2197", "507"} == {"2197"}
    assert "507" in numbers_in(sheet.key.svg)


def test_a_worksheet_prints_on_a4(trace, tmp_path):
    trace.worksheet().key.save(tmp_path / "key.pdf")
    pages = pypdf.PdfReader(tmp_path / "key.pdf").pages
    assert {(round(page.mediabox.width), round(page.mediabox.height)) for page in pages} == {(595, 842)}
    assert re.findall(r"Step (\d) of", "".join(page.extract_text() for page in pages)) == list("1234567")


def test_what_makes_no_worksheet_is_refused(sess, trace, tmp_path):
    x = tf.constant(1.0)
    refusals = {
        "at most 60 steps": lambda: sess.trace(
            tf.while_loop(lambda y: y < 500, lambda y: y + 1, [x])
        ).worksheet(),
        r"shape \(30, 30\)": lambda: sess.trace(tf.eye(30) * x).worksheet(),
        "no backward pass": lambda: sess.trace(x + 1).worksheet("gradients"),
        "computes nothing": lambda: sess.trace(x).worksheet(),
        "must be": lambda: trace.worksheet("answers"),
        r"\.pdf": lambda: trace.worksheet().save(tmp_path / "sheet.docx"),
    }
    for words, attempt in refusals.items():
        with pytest.raises(ValueError, match=words):
            attempt()
