"""The guides in the 3D view."""
