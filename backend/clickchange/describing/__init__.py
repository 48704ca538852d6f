"""Sentences about a result that state only what was measured."""
