"""What a model is: its inputs, the terms that it sums, and the status of an answer."""
