"""Full masks, and folders of labelled pictures, as supervision for training."""
