"""A scene's geometry as planning sees it: rays, a BVH, loose parts, rooms and backdrops."""
