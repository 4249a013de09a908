"""The one error that users are meant to see."""


class InputError(Exception):
    """Unusable input. The message is one line that names the cause, and never quotes a note."""


def in_words(error: InputError | OSError) -> str:
    if isinstance(error, OSError):
        return f"{error.filename or 'A file'}: {error.strerror or error}."
    return str(error)
