"""The families that only the papers compare, and that `auto` never chooses."""
