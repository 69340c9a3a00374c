"""Every tuned setting, and the defaults for a game that nobody has tuned."""
