"""The one error that users are meant to read."""


class InputError(Exception):
    """Something that the user can mend. The message is one sentence with the cause and the remedy."""
