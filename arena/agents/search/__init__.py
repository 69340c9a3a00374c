"""The one tree search. It runs over many tables at once, on a game's model."""
