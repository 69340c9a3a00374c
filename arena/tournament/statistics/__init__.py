"""From payoffs to means, intervals, ratings and meta-game solutions."""
