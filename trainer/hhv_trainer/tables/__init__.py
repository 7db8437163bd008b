"""Lab tables as people save them: reading, checking and writing. `stages.py` lists the steps of reading."""
