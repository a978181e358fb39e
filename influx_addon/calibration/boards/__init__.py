"""Calibration from chessboards and AprilGrids."""
