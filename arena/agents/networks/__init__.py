"""Neural networks: their architecture, encoder, heads, optimiser and devices."""
