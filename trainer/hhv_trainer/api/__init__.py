"""The public calls: `train`, `predict` and `check`."""
