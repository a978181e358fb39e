"""Keys on the rig: the path, the lens, named moves and matched footage."""
