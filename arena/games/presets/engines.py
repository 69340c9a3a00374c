"""The tables and the speed of a game whose spec leaves them at 0, by how its rules are written."""

COMPILED = {"tables": 1024, "games_a_second": 100_000}
PYTHON = {"tables": 128, "games_a_second": 2000}
