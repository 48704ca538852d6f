"""The one-button installer of the backend."""
