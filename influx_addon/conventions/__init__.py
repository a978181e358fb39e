"""The unit and the up axis of a scene, judged from its surfaces alone."""
