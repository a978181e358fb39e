"""Files in general: atomic writes, locks, images, video, tables and JSON."""
