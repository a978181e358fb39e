"""Blender's scene: opening it, and its timeline, keys, surfaces and fingerprint."""
