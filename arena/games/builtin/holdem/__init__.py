"""Texas hold'em, with and without a limit, and its hand histories."""
