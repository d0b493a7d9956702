"""A module travels with what it imports, and with nothing that could end its script."""

from flowlab.view.scripts import script, widget_module


def test_a_widget_carries_each_module_that_it_needs_once():
    board = widget_module("dashboard/static/widget.js")
    assert board.count("sourceURL=flowlab/view/static/explorer/stepper.js") == 1
    assert "flowlab/dashboard/static/page.js" not in board
    assert './stepper.js\\"' not in board


def test_an_argument_cannot_end_the_script():
    html = script("view/static/arrays.js", "showArray", "</script><!--")
    assert html.count("</script") == 1
    assert "<!--" not in html
