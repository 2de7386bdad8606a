"""Looking ahead: worlds that fit what a seat has seen, and lines of play in them."""
