"""Code as data: compiling loops, and hashing what a function reaches."""
