"""Vector inputs, and the grid that turns map coordinates into pixels and back."""
