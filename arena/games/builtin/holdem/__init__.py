"""Texas hold'em, with and without a limit."""
