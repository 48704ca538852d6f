"""Which of torchrun's processes speaks for the job."""

import os


def is_leader() -> bool:
    """True for rank 0 and for any ordinary process. Only the leader writes files and prints."""
    return "WORLD_SIZE" not in os.environ or os.environ.get("RANK", "0") == "0"
