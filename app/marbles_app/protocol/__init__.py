"""The protocol of `marbles serve`: from a request as bytes to its answer."""
