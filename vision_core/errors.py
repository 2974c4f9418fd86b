"""The errors whose message is written for the user."""

LONGEST_MESSAGE = 800


class VisionLabError(Exception):
    """Something the user can put right. The message is one line and says how."""

    def __str__(self) -> str:
        # It often quotes what was given, which can be of any length.
        line, half = " ".join(super().__str__().splitlines()), LONGEST_MESSAGE // 2
        line = line if len(line) <= LONGEST_MESSAGE else f"{line[:half]}…{line[1 - half :]}"
        return line.encode(errors="replace").decode()


class DamagedError(VisionLabError):
    """A file in the workspace cannot be read."""


class TooNewError(DamagedError):
    """A later release wrote it."""
