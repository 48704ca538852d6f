"""The detectors and the vision transformer."""
