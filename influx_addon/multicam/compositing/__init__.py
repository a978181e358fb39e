"""Frames without tracing: walkers and their shadows, drawn onto a room that was traced once."""
