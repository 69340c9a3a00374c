"""Games with one seat, whose engine has the interface of a Gymnasium environment."""
