"""Gin rummy."""
