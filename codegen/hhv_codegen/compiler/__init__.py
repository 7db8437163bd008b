"""Choosing a layout for a tolerance and a board, and what is known about the result."""
