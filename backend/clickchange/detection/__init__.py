"""From a model and a pair to probability tiles."""
