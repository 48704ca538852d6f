"""`clickchange worker`: the backend as a child process that speaks JSON-RPC on its pipes."""
