"""Turns a few plain functions for one table into a game that plays thousands at once."""
