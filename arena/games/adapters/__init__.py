"""Other libraries' games, behind arena's interface."""
