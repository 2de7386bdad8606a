"""The `marbles` command and the table."""
