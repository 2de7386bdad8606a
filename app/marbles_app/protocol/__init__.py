"""The protocol of `marbles serve`: one request as bytes, and the same over HTTP."""
