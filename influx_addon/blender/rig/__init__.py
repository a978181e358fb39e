"""The camera rig: its controls and drivers, and reading labels back from it."""
