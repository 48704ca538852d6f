"""ClickChange."""
