"""Rules: compiled games, their bots, and the enumerated tree of a small game."""
