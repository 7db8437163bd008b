"""How good a fitted model is, and where it may be used."""
