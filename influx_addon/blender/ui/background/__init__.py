"""Rendering from the window, in a background process."""
