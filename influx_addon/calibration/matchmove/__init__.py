"""A clip's camera and points, standing on a floor. Only `solving` and `plate` need more than numpy."""
