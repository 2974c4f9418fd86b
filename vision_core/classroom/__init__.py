"""A class on one computer: who is let in, and how much training each visitor gets."""
