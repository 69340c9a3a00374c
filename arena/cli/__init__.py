"""The `arena` command: parse, call the library, print."""
