"""What runs a game's rules over many tables: compiled, in Python, or for one player."""
