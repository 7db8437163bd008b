"""Judging a model by new calorimeter results."""
