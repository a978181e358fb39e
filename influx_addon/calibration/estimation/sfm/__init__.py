"""Structure from motion with unknown intrinsics."""
