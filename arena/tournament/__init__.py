"""Matches, error bars, exact exploitability and meta-game solvers."""
