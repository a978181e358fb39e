"""The sections of a preset, in which every setting is declared once."""
