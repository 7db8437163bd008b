"""Fixed-point lowering of the smooth terms, each with its error bound."""
