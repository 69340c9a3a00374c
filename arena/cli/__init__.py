"""Parse, call the library, print. Heavy imports wait until a command needs them."""
