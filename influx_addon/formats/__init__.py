"""Other people's files: lens logs, LUTs, Lensfun's lenses, and InFlux's ground truth and submissions."""
