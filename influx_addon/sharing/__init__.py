"""Sharing noisy samples between neighbouring frames before denoising. Arrays only, with no Blender."""
