"""What a process shares: cores, memory, signals, output streams and random generators."""
