"""From labelled columns to analyses on a basis."""
