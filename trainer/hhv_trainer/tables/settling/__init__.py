"""Settling what a table leaves open: by trying each choice, by asking, or from a profile."""
