"""Accuracy without a truth layer, from a stratified random sample that the analyst answers."""
