"""The child's side of a job that runs in a process of its own. It imports no Qt, so that it starts quickly."""

import os
from collections.abc import Callable
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

from engine.errors import InputError, in_words
from engine.log import log_error

# A function, or its "module:name" where the window should not spend its own time importing it.
Work = Callable[..., object] | str


def run_and_report(inbox: Any, outbox: Any) -> None:
    """The work is given a `progress` function. When the window has gone, the next report ends the job."""
    if hasattr(os, "nice"):
        os.nice(5)
    try:
        work, arguments = inbox.recv()
        function = resolve_name(work) if isinstance(work, str) else work
        outcome = "done", function(*arguments, progress=lambda news: outbox.send(("progress", news)))
    except (InputError, OSError) as error:
        outcome = "refused", in_words(error)
    except Exception as error:
        log_error(error)
        outcome = "refused", f"The job stopped on an unexpected error ({type(error).__name__}). The log says where."
    with suppress(OSError):
        outbox.send(outcome)
