"""Tables that are shared out among subprocesses."""

MAX_WORKERS = 256
TIMEOUT = 60.0
MAX_TIMEOUT = 10**6
