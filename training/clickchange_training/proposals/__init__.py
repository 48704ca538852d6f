"""Candidate changes without a click: distances between the dates, and outlines of the strongest."""
