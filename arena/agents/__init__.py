"""Policies, learners, networks, buffers and the agent file."""
