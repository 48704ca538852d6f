"""Training constants."""

from types import SimpleNamespace

K = SimpleNamespace(
    mix=(4, 2, 2, 1, 3, 2, 2), crop=48, turn=1, zoom=0.25, mode="bicubic", both=0.15, each=0.08, grow=1, single=0.3,
    same=1.0, steps=400, rounds=4, lr=0.006, wd=0.05, unknown=0.15, rim=0.5, beta=0.7, shift=0.0, hook=None, scale=None,
)  # fmt: skip
