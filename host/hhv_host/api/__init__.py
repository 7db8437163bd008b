"""The public calls: one for each command that the trainer cannot do alone."""
