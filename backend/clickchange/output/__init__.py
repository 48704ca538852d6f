"""Result files: checked early, written aside, and moved into place whole."""
