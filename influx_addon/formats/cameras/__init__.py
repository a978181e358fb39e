"""A moving camera as the text files that compositors and trackers read."""
