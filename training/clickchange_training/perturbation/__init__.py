"""Other light and weather on the same ground."""
