"""Building a lens's LUT from calibrations, and labelling footage with it."""
