"""What hearts and spades share: four seats that play a deck of 52 cards out in tricks."""
