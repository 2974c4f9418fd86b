"""The errors whose message is written for the user."""


class VisionLabError(Exception):
    """Something the user can put right. The message is one line and says how."""


class DamagedError(VisionLabError):
    """A file in the workspace cannot be read."""


class TooNewError(DamagedError):
    """A later release wrote it."""
