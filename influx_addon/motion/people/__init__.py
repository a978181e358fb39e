"""Walking people: their meshes, skeleton, gait and routes."""
