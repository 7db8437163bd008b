"""Lowering of trees with constant leaves: integer leaves, ranks, and the three ways to walk them."""
