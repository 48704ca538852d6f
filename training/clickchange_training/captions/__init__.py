"""The learned captioner: a small transformer decoder on the features of both dates."""
