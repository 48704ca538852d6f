"""The report's HTML file and its pictures."""
