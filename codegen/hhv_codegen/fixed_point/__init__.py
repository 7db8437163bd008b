"""Words, weighted sums and constant arrays: the integer arithmetic that knows nothing of models."""
