"""What runs an image where there is no board: one module for each simulator."""
