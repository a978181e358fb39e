"""Rendering with Cycles: set-up, passes, quality, the bake, and the job that renders a video."""
