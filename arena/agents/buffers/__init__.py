"""Replay buffers and reservoirs."""
