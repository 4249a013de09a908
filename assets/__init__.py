"""Data that ships with the program; `engine.paths` finds it."""
