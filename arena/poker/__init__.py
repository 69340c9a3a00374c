"""What only hold'em has: odds, luck terms, local best response and hand histories."""
