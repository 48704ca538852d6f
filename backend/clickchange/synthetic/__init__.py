"""A synthetic town on two dates, for the demo and the tests."""
