"""A virtual ESP32-C3 board. unicorn is GPL, so it runs as a program of its own."""
