"""An audit file's place on disk: its lock, and how a new one comes to be there."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from engine.errors import InputError


def check_new(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path.name} exists already, and an audit file is never overwritten.")
    if not path.parent.is_dir():
        raise InputError(f"The folder {path.parent} does not exist.")


def take_lock(path: Path) -> FileLock | None:
    """None while another program holds it. The system's own lock ends with its process, so a crash leaves none."""
    lock = FileLock(f"{path.resolve()}.lock", thread_local=False, mode=0o666)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return None
    except OSError as error:
        raise InputError(f"{path.name} cannot be locked for writing: {error.strerror}.") from error
    return lock


@contextmanager
def unfinished(path: Path) -> Iterator[Path]:
    """A clear place beside `path`, in which to make the database that will take its name."""
    discard_unfinished(path)
    try:
        yield Path(f"{path}.part")
    finally:
        discard_unfinished(path)


def discard_unfinished(path: Path) -> None:
    for ending in (".part", ".part-journal"):
        Path(f"{path}{ending}").unlink(missing_ok=True)


@contextmanager
def creating(path: Path) -> Iterator[Path]:
    """The file gets its name only once it is whole, so a job that is stopped or killed can simply be run again."""
    check_new(path)
    if (lock := take_lock(path)) is None:
        raise InputError(f"Another program is making {path.name}.")
    try:
        with unfinished(path) as part:
            yield part
            check_new(path)
            # SQLite would play the journal of a crashed and deleted namesake into the new file.
            Path(f"{path}-journal").unlink(missing_ok=True)
            part.rename(path)
    finally:
        lock.release()
