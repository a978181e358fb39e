"""Rendering and solving from the window, in a background process."""
