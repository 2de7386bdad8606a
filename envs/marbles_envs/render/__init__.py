"""Games and rules as people see them: geometry, text, pixels and a window."""
