"""A clip that walks and zooms through a speckled room, with a red spot on its floor."""

import cv2
import numpy as np
from filmed_rooms import photograph, turned

from influx_addon.io.video import encoder

HEIGHT_M, SPOT_M, FPS = 1.5, np.array([0.7, 1.5, 2.9]), 25


def film_floor(path, frames=24, size=(320, 200), k1=-0.12, walks=True):
    """Returns each frame's focal length, and where the spot lies in it."""
    focals, spots, times = [], [], np.linspace(0, 1, frames)
    with encoder(path, FPS, crf=12) as add:
        for time in times:
            focal = size[0] * (0.75 + 0.35 * np.clip(2 * time - 0.5, 0, 1))
            turn = turned(0, 0.35 - 0.45 * time) @ turned(
                0.08 * np.sin(5 * time) - 0.33, 0, 0.08 * np.cos(4 * time)
            )
            place = np.array([1.2 * time - 0.6, 0.1 * np.sin(6 * time), 0.5 * time - 0.5]) * walks
            K = np.array([[focal, 0, size[0] / 2], [0, focal, size[1] / 2], [0, 0, 1]])
            local = (SPOT_M - place) @ turn
            spot = cv2.projectPoints(local[None], np.zeros(3), np.zeros(3), K, np.array([k1, 0, 0, 0]))[0][
                0, 0
            ]
            image = cv2.cvtColor(photograph(focal, turn, place, k1, size=size), cv2.COLOR_GRAY2RGB)
            centre = np.round(16 * (spot - 0.5)).astype(int).tolist()
            add(cv2.circle(image, centre, 16 * 4, (255, 0, 0), -1, cv2.LINE_AA, 4))
            focals.append(focal)
            spots.append(spot)
    return np.array(focals), np.array(spots)


def red_spot(rgb):
    """Its centre, with pixel centres at +0.5."""
    redness = rgb[..., 0].astype(float) - rgb[..., 1:].max(axis=2)
    rows, columns = np.nonzero(redness > 60)
    return np.average(np.column_stack([columns, rows]), 0, redness[rows, columns]) + 0.5
