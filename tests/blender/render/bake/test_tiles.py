import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from influx_addon.blender.render.bake import tiles

seeds = st.integers(0, 10_000)


def area(corners):
    (u1, v1), (u2, v2) = (corners[:, 1] - corners[:, 0]).T, (corners[:, 2] - corners[:, 0]).T
    return (u1 * v2 - u2 * v1) / 2


def some_tiles(rng):
    levels = rng.integers(2, 7, (30, 1))
    return np.unique(np.hstack([levels, rng.integers(0, 2**levels, (30, 2))]), axis=0)


@given(seeds)
def test_the_pieces_of_a_covered_square_fill_each_tile_exactly_and_keep_their_winding(seed):
    rng = np.random.default_rng(seed)
    rim = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], float)
    fan = np.stack([rim, np.roll(rim, -1, axis=0), np.tile(rng.uniform(0.1, 0.9, 2), (4, 1))], axis=1)
    wanted = some_tiles(rng)
    pieces = tiles.clip_to_tiles(fan, wanted)
    local = pieces.blend(fan) * 2.0 ** wanted[pieces.tile, :1, None] - wanted[pieces.tile, None, 1:]
    assert local.min() > -1e-9 and local.max() < 1 + 1e-9 and area(local).min() > -1e-9
    assert np.allclose(np.bincount(pieces.tile, area(local)), np.ones(len(wanted)))


@given(seeds)
def test_the_page_table_leads_to_the_finest_tile_over_each_place(seed):
    rng = np.random.default_rng(seed)
    held = np.concatenate([tiles.BASE, some_tiles(rng)])
    numbers = np.arange(len(held))[:, None, None, None] * np.ones((tiles.SIDE, tiles.SIDE, 1), int)
    table, atlas = tiles.page_table(held).astype(int), tiles.to_atlas(numbers)
    assert np.array_equal(tiles.from_atlas(atlas, len(held)), numbers)
    for u, v in rng.random((20, 2)):
        over = [n for n, (level, i, j) in enumerate(held) if (int(u * 2**level), int(v * 2**level)) == (i, j)]
        column, row, level = table[int(v * len(table)), int(u * len(table))]
        assert atlas[row * tiles.SIDE, column * tiles.SIDE, 0] == over[-1] and level == held[over[-1], 0]


def test_a_point_gets_the_coarsest_tile_whose_texels_are_fine_enough():
    found = tiles.tiles_for(np.array([[0.3, 0.8]]), np.array([1 / 1000]), np.zeros(1))
    assert found.tolist() == [[3, 2, 6], [5, 9, 25]]


def test_only_a_tile_that_is_wholly_hidden_is_dropped():
    children = [[3, 2, 4], [3, 2, 5], [3, 3, 4], [3, 3, 5], [3, 6, 6]]
    assert tiles.uncovered(np.array([*children, [2, 1, 2], [2, 3, 3]] * 2)).tolist() == [[2, 3, 3], *children]


@given(seeds)
def test_one_covered_texel_fills_its_own_tile_and_no_other(seed):
    texels = np.full((2, tiles.SIDE, tiles.SIDE, 3), np.nan)
    texels[0, *np.random.default_rng(seed).integers(0, tiles.SIDE, 2)] = 7
    tiles.dilate_texels(texels)
    assert (texels[0] == 7).all() and np.isnan(texels[1]).all()


def test_bytes_hold_signed_values_to_a_hundredth_and_small_ones_more_finely():
    values = np.random.default_rng(0).uniform(-1, 1, (2, 32, 32, 3))
    coded, span, start = tiles.quantise(values)
    roots = start + span * coded / 255
    error = np.abs(roots * np.abs(roots) - values)
    assert error.max() < 0.01 and error[np.abs(values) < 0.01].max() < 0.001
