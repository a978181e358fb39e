from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from influx_addon.blender.ui.overlay.viewfinder import spread

place, side = st.integers(0, 60), st.integers(1, 40)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(place, place, side, side), min_size=1, max_size=5))
def test_no_text_covers_another_and_the_first_stays(boxes):
    placed = spread(boxes)
    pixels = [{(x + i, y + j) for i in range(w) for j in range(h)} for x, y, w, h in placed]
    assert all(a.isdisjoint(b) for a, b in combinations(pixels, 2))
    assert placed[0] == boxes[0]
