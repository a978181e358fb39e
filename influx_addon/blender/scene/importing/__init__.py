"""Reading scene files of other programs."""
