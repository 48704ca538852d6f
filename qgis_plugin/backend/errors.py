"""The error that the plugin shows to users."""


class InputError(Exception):
    """Something that the user can mend. The message is one sentence with the cause and the remedy."""
