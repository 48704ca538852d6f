"""Synthetic change pairs from single-date imagery, and a starting model trained on them."""
