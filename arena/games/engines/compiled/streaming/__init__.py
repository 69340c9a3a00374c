"""Exact best responses in two-seat games whose histories are too many to store."""
