"""One module for each power of a card. "wild" has none: the tables give a wild card the powers that it may borrow."""
