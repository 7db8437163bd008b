"""Holding a device to a model."""
