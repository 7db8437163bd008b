"""How a table's columns are to be read: their units, their bases, and the water in H and O."""
