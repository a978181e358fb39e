"""From images to intrinsics."""
