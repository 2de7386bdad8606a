"""One seat as a Gymnasium environment."""
