"""Stage I: from clicks to outlines."""
