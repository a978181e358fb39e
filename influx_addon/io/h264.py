"""A preview's H.264 quality, for PyAV and for the sequencer inside Blender, which has no PyAV."""

PREVIEW_CRF = 18
# Blender offers only named levels. This one is CRF 17, the nearest.
BLENDER_PREVIEW_CRF = "PERC_LOSSLESS"
