"""A question as `guessing.js` takes it: the boxes to fill in, and every reply that it may have to show."""

from flowlab.messages import say
from flowlab.scene.question import Blank, Question
from flowlab.scene.scene import Scene
from flowlab.view.html.buttons import button, text_box, tick_box
from flowlab.view.html.panels import Typesetter
from flowlab.view.markup import Json, Markup, join, rich, tag


def guess_button(scene: Scene, *, in_header: bool) -> Markup | None:
    """It is in plain sight for a backward pass. For any other run it waits among the experiments."""
    asks = any(step.question for step in scene.steps)
    goes_back = any(step.phase == "backward" for step in scene.steps)
    is_here = asks and goes_back == in_header
    return button("guess", say("guesses.first"), aria_pressed="false") if is_here else None


def question_json(question: Question, typesetter: Typesetter) -> Json:
    buttons = button("checkGuess", say("guesses.check")), button("showAnswer", say("guesses.show"))
    form = tag("div.form.question", map(_box, question.blanks), buttons, role="group")
    html, verdicts = join(typesetter.panel(question.panel), form), [*map(rich, question.verdicts)]
    return {"html": html, "verdicts": verdicts, "blanks": [*map(_blank_json, question.blanks)]}


def _blank_json(blank: Blank) -> Json:
    replies = {"right": rich(blank.right), "wrong": rich(blank.wrong), "shown": rich(blank.shown)}
    return {"on": blank.on, "bounds": blank.bounds, **replies}


def guessing_words() -> dict[str, Markup]:
    return {"unreadable": rich(say("guesses.unreadable")), "onward": button("nextGuess", say("guesses.next"))}


def _box(blank: Blank) -> Markup:
    label = tag("code", blank.label)
    return tick_box(label, "ticks", value=blank.on) if blank.tick else tag("label", label, text_box(size=10))
