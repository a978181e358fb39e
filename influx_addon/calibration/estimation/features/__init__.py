"""Feature tracks from images: detection, matching, tracking and refinement."""
