"""The course as a learner meets it."""

import shutil

import nbformat
from playwright.sync_api import expect

from flowlab.cli import main
from flowlab.learn import folder
from flowlab.static_site import export


def test_a_learner_predicts_errs_solves_and_sees_their_progress_in_korean(lab):
    lab.open("ko/04-feeds.ipynb")
    lab.notebook.locator("summary", has_text="곱셈 하나만").click()
    expect(lab.notebook.locator("details[open]").get_by_text("✓ 맞습니다.")).to_be_visible()

    lab.run_all()
    cell = lab.find("lesson.cut.check")
    blank = lab.model()["cells"][cell]["source"]
    expect(lab.output(cell)).to_contain_text("아직 풀지 않았습니다")
    verdict = lab.run(cell, blank.replace("...: ...", "subtotal: 33.0"))
    expect(verdict).to_contain_text("실제 값은 39.3")
    verdict.locator("summary").last.click()
    expect(verdict.get_by_text("33이어야 합니다")).to_be_visible()
    expect(lab.run(cell, blank.replace("...: ...", "taxed: 33.0"))).to_contain_text("✓ 맞습니다.")

    lab.notebook.get_by_role("link", name="목차").click()
    expect(lab.notebook.get_by_role("heading", name="목차")).to_be_visible()
    lab.wait_for_kernel()
    lab.run_all()
    expect(lab.notebook.get_by_role("row", name="가지치기")).to_contain_text("○ ● ○")
    lab.notebook.get_by_role("link", name="5. 변수").click()
    expect(lab.notebook.get_by_role("heading", name="5. 변수")).to_be_visible()


def test_sliders_redraw_the_paths_and_a_reopened_notebook_keeps_the_picture(lab):
    lesson = nbformat.read(folder.lesson_notebooks()["optimizers"], 4)
    (source,) = [cell.source for cell in lesson.cells if "learn.sliders" in cell.source]
    path = lab.create("import flowlab.v1 as tf\nfrom flowlab import learn", source)
    lab.run_all()
    output = lab.output(1)
    expect(output).to_contain_text("SGD: at (-1.65, 0.004) after 12 steps")
    output.get_by_role("slider").last.press("ArrowRight")
    expect(output).to_contain_text("after 13 steps")
    output.get_by_role("slider").first.press("End")
    expect(output).to_contain_text("SGD: at (-0.854, -159)")  # -4.5 × 0.88¹³, and 2 × (-1.4)¹³.

    lab.reopen(path)
    expect(lab.output(1).get_by_role("img", name="after 13 steps")).to_be_visible()
    expect(lab.output(1).get_by_text("model not found")).to_be_hidden()


def test_the_exported_course_steps_with_no_kernel_and_no_network(page, tmp_path, monkeypatch):
    for language in ("en", "ko"):  # One lesson stands for the course, to keep the test quick.
        (tmp_path / language).mkdir()
        shutil.copy(folder.originals() / language / "00-tour.ipynb", tmp_path / language)
    monkeypatch.setattr(export, "originals", lambda: tmp_path)
    assert main(["export", str(tmp_path / "site")]) == 0

    page.goto((tmp_path / "site/index.html").as_uri())
    page.get_by_role("link", name="five-minute tour").click()
    explorers = page.locator(".fl-explorer")
    expect(explorers).to_have_count(3)
    for _ in range(2):
        explorers.first.get_by_role("button", name="Next step").click()
    expect(explorers.first.locator(".fl-heading")).to_contain_text("Step 2 of 3")
    expect(explorers.last.locator(".fl-heading")).not_to_contain_text("Step 2")

    page.get_by_role("link", name="한국어").click()
    expect(page.locator(".fl-explorer").first).to_contain_text("순전파")
    assert page.outside_requests == page.script_errors == []
