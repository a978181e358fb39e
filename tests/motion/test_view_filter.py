import numpy as np
import pytest

from influx_addon.motion.focus import draw_alpha
from influx_addon.motion.geometry.rays import Hits, ViewHits
from influx_addon.motion.view_filter import FAULTS, ViewFilter
from influx_addon.optics.cameras import Camera, intrinsic_matrix
from influx_addon.preset.schema import Preset

RAYS = Camera(intrinsic_matrix(100, 100, 80, 45)[None], np.zeros((1, 4)), (160, 90)).ray_grid(144)
LEFT = RAYS[..., 0] < 0


@pytest.mark.parametrize(
    ("depth", "faults"),
    [
        (np.where(LEFT, 2.0, 3.0), []),
        (np.full(LEFT.shape, 3.0), ["a blank wall"]),
        (np.where(RAYS[..., 1] > 0.2, 3.0, np.inf), ["mostly sky"]),
        (np.where(LEFT, 0.3, 3.0), ["pressed against the lens"]),
    ],
)
def test_the_filter_names_what_is_wrong_with_a_view(depth, faults):
    reach = np.linalg.norm(RAYS, axis=-1)
    sight = ViewHits(
        RAYS / reach[..., None], Hits(depth * reach, np.isfinite(depth)[..., None] * [0, 0, -1.0]), depth
    )
    excess = ViewFilter(max_sky=0.5, max_flat=0.9, pressed_m=0.5).excess(sight)[0]
    assert [name for name, over in zip(FAULTS, excess, strict=True) if over] == faults


def test_focus_moves_between_surfaces_and_seldom_rests_on_the_air():
    depth = np.tile(np.repeat([2.0, 3.0, 4.0, 5.0], 36), (240, 1))
    near, far, lfl, sharp = (np.full(240, value) for value in (2.0, 5.0, 50.0, 0.01))
    keys = [
        draw_alpha(Preset().changed({"video.seed": seed}), depth, near, far, lfl, sharp) for seed in range(8)
    ]
    focus = 2 + 3 * np.concatenate([walk.values for walk in keys])
    assert (np.abs(1 / focus - 1 / np.round(focus)) < 0.01).mean() > 0.9
    assert np.median([np.ptp(walk.values) for walk in keys]) > 0.3
