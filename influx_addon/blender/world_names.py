"""The names of the built-in worlds, for code that must know them without loading Blender."""

WORLDS = ("indoors", "nature", "warehouse", "street")
