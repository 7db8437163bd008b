"""A virtual ESP32-C3 board. unicorn is GPL, so `launch.py` runs the rest as a program of its own."""
