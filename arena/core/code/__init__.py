"""Code as data: compiling loops, and hashing what a function or an object reaches."""
