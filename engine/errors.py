"""The one error that users are meant to see."""


class InputError(Exception):
    """Unusable input. The message is one line that names the cause, and never quotes a note."""
