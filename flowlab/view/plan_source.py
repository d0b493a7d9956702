"""The Python function that a repeated run is compiled to, for a learner to read."""

from typing import Any

from flowlab.engine.run.session import Session
from flowlab.messages import fail


def plan_source(session: Session, fetches: Any, feed_dict: Any = None) -> str:
    """The source of the function that `session.run(fetches, feed_dict)` becomes when it is repeated. Nothing runs."""
    if not isinstance(session, Session):
        given = type(session).__name__
        raise fail(TypeError, "session.bad_argument", argument="session", wanted="Session", given=given)
    return session.plan(fetches, feed_dict).source
