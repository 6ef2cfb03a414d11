"""The error that commands raise. It has a file of its own, so that refusing a setting needs no other import."""


class RunError(Exception):
    """A failure that the user can mend. Its message says all that is needed, so it is shown with no traceback."""
