"""The error that users see."""


class UserError(Exception):
    """A mistake that the user can mend. The message is one line: the cause, then the mend."""

    def __str__(self) -> str:
        return " ".join(line.strip() for line in super().__str__().splitlines())
