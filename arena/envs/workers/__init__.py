"""Tables that are shared out among subprocesses."""

MAX_WORKERS = 256
TIMEOUT = 60.0
MAX_TIMEOUT = 10**6
SLOW_START = 120.0
"""Further seconds for the first call of a kind: imports, compilation, replays."""
SHORT_JOB = 15
"""Seconds of work, below which other processes do not repay their start."""
