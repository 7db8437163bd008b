"""Writing a program as C."""
