"""Distance, threats and the race. Frozen: the moves of `expert` and each `champion` rest on them."""
