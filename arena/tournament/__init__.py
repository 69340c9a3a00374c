"""Matches, error bars and exact exploitability."""
