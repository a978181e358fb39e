import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from influx_addon.formats.cameras.track import euler_degrees

ORDERS = ("XYZ", "YXZ", "ZXY", "ZYX")
ANGLE = st.sampled_from([0, 90, -90, 180, 90 - 1e-6]) | st.floats(-180, 180)


@given(st.sampled_from(ORDERS), st.lists(st.tuples(ANGLE, ANGLE, ANGLE), min_size=1, max_size=4))
def test_the_angles_give_the_rotation_back_in_gimbal_lock_too(axes, angles):
    matrices = Rotation.from_euler(axes, angles, degrees=True).as_matrix()
    found = euler_degrees(matrices, axes)[:, ["XYZ".index(axis) for axis in axes]]
    assert np.abs(Rotation.from_euler(axes, found, degrees=True).as_matrix() - matrices).max() < 3e-6


@pytest.mark.parametrize("axes", ORDERS)
@pytest.mark.parametrize("about", range(3))
def test_no_angle_jumps_in_two_full_turns(axes, about):
    angles = np.full((145, 3), 20.0)
    angles[:, about] = np.linspace(0, 720, 145)
    found = euler_degrees(Rotation.from_euler(axes, angles, degrees=True).as_matrix(), axes)
    assert np.abs(np.diff(found, axis=0)).max() == pytest.approx(5)
