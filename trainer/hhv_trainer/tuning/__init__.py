"""Searching for a family's settings."""
