"""The way to the backend: where it is, its processes, and the inputs that it is handed."""
