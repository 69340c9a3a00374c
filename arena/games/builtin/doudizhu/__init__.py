"""Dou Dizhu, without the bidding."""
