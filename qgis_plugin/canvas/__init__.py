"""What is drawn on the map, and the tools that take clicks there."""
