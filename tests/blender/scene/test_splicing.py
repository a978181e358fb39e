import numpy as np
import pytest
from staging import link

from influx_addon.blender.scene import keys
from influx_addon.blender.scene.splicing import splice


@pytest.mark.parametrize("interpolation", ["BEZIER", "LINEAR", "CONSTANT", "BOUNCE"])
def test_a_splice_changes_its_frames_and_no_others(scene, interpolation):
    rng, frames = np.random.default_rng(0), np.arange(-5, 60)
    for _ in range(40):
        obj = link("Keyed")
        for frame in rng.choice(50, rng.integers(1, 7), replace=False).tolist():
            obj.location.y = rng.normal()
            obj.keyframe_insert("location", index=1, frame=frame)
        (curve,) = keys.curves(obj, ["location"])
        for point in curve.keyframe_points:
            point.interpolation = interpolation
        curve.update()
        expected = np.array([curve.evaluate(frame) for frame in frames])
        first, values = int(rng.integers(40)), rng.normal(size=rng.integers(2, 15))
        expected[first + 5 : first + 5 + len(values)] = values
        splice(obj, "location", first, values, index=1)
        assert [curve.evaluate(frame) for frame in frames] == pytest.approx(expected, abs=1e-4)


def test_a_property_without_keys_keeps_its_value_before_a_splice_that_holds(scene):
    obj = link("Still", location=(0, 0, 3))
    splice(obj, "location", 10, np.array([4.0, 5.0]), hold=True, index=2)
    (curve,) = keys.curves(obj, ["location"])
    assert [curve.evaluate(frame) for frame in (1, 9, 10, 11, 99)] == [3, 3, 4, 5, 5]
