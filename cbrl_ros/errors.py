"""The error that users see, and what they are told beside a result."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class UserError(Exception):
    """A mistake that the user can fix. The message is one line: the cause, then the fix."""

    def __str__(self) -> str:
        return " ".join(line.strip() for line in super().__str__().splitlines())


class Notice(UserWarning):
    """Something that a user must know before trusting a result."""


def describe_error(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return str(error)


@contextmanager
def printing_notices() -> Iterator[None]:
    """Each `Notice` is one plain line on standard error, said once."""
    told, show_other = set(), warnings.showwarning

    def show(message: Any, category: type[Warning], *place: Any) -> None:
        if category is not Notice:
            show_other(message, category, *place)
        elif str(message) not in told:
            told.add(str(message))
            print(message, file=sys.stderr)

    with warnings.catch_warnings():
        warnings.simplefilter("always", Notice)
        warnings.showwarning = show  # type: ignore[assignment]
        yield
