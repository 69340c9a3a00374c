"""Ways to measure a match other than plain play: AIVAT, exact values, and openings."""
