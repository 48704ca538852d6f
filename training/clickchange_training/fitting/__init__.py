"""Fitting the detector to soft labels: refinement, then self-training."""
