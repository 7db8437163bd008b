"""What a program makes of its totals: outputs through a link, a class, or the ends of an interval."""
