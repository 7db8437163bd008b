"""Lowering terms to parts: integer arithmetic with a proven error, and its twin."""
