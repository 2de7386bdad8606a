"""The one HTTP server, and the two things that it serves: the table's page and the protocol."""
