"""A table's reading, and the analyses and variables that follow from it on any basis."""
