"""arena's games and agents inside other libraries, and theirs inside arena."""
