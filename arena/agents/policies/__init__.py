"""The kinds of trained policy, and the file that holds one."""
