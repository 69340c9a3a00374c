"""arena's own games: their rules, observations and bots."""
