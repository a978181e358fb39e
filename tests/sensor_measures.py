"""The sensor's model as the manual states it, for the renderer's tests and the loader's."""

import numpy as np


def srgb_light(levels):
    shown = np.asarray(levels) / 255
    return np.where(shown <= 0.04045, shown / 12.92, ((shown + 0.055) / 1.055) ** 2.4)


def stated_noise(light, shot, read, gain):
    return np.sqrt(gain * shot**2 * light + (gain * read) ** 2)
