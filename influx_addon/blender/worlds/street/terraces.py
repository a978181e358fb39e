"""Town centres: unbroken rows of buildings, with shops on the two streets that cross."""

from functools import partial
from itertools import cycle

import numpy as np

from ....arrays import length
from ..sampling import pick
from . import furniture, greenery, shops
from .buildings import building, infill
from .facades import Facade
from .layout import KERB_M, PAVEMENT_M, Block, Side
from .props import Model
from .town import Town

_DEPTH_M = 10.0
_KINDS = ("brick", "render", "stone", "render", "brick", "concrete", "render", "glass", "stone")
_SHOPS = 16


class Terraces:
    """A stock of buildings and shop fronts, dealt out in turn so that no two neighbours are alike."""

    def __init__(self, town: Town) -> None:
        self._town, rng = town, town.rng
        self._over_shops = cycle([self._building(str(kind), True) for kind in rng.permutation(_KINDS)])
        self._homes = cycle([self._building(kind, False) for kind in _KINDS[:6]])
        fronts = []
        for name in rng.choice(shops.NAMES, _SHOPS, replace=False):
            front, signs = shops.shop_front(rng, str(name))
            fronts.append(
                (town.props.model("Shop", "building", front), town.props.model("Shop sign", "sign", signs))
            )
        self._shops = cycle(fronts)

    def _building(self, kind: str, over_shops: bool) -> tuple[Model, float]:
        rng = self._town.rng
        facade = Facade.draw(rng, kind)
        width_m, storeys = facade.bay_m * int(rng.integers(3, 6)), int(rng.integers(3, 5)) + (not facade.head)
        mesh = building(rng, facade, width_m, _DEPTH_M, storeys, over_shops)
        return self._town.props.model("Building", "building", mesh), width_m

    def fill(self, block: Block) -> None:
        for k, side in enumerate(block.sides()):
            end_m = PAVEMENT_M + (_DEPTH_M + 0.1) * (k % 2)
            self.row(side, end_m, side.length_m - end_m)
            if k % 2:
                # The rows along x take the corners, and the one on the main street has a shop in its end too.
                ends_m = (PAVEMENT_M + _DEPTH_M / 2, side.length_m - PAVEMENT_M - _DEPTH_M / 2)
                self._shop(side, ends_m[np.argmin(length(side.at(ends_m, 0)))], PAVEMENT_M, 8)
        yard = block.inset(PAVEMENT_M + _DEPTH_M - 0.5)
        self._town.props.add("Workshops", "building", infill(*yard.size[:2]).at(*yard.centre).at(z=KERB_M))

    def row(self, side: Side, start_m: float, end_m: float) -> None:
        town, row, total_m = self._town, [], 0.0
        while total_m < end_m - start_m - 5:
            row.append(next(self._over_shops if side.inner else self._homes))
            total_m += row[-1][1]
        stretch = (end_m - start_m) / total_m
        for model, width_m in row:
            span_m, back_m = width_m * stretch, PAVEMENT_M + town.rng.uniform(0, 0.12)
            town.props.put(model, side.at(start_m + span_m / 2, back_m), side.angle_rad, (stretch, 1, 1))
            count = max(1, round(span_m / shops.WIDTH_M)) if side.inner else 0
            for k in range(count):
                self._shop(side, start_m + (k + 0.5) * span_m / count, back_m, span_m / count - 0.3)
            start_m += span_m

    def _shop(self, side: Side, along_m: float, back_m: float, width_m: float) -> None:
        town, rng = self._town, self._town.rng
        for model in next(self._shops):
            town.props.put(model, side.at(along_m, back_m), side.angle_rad, (width_m / shops.WIDTH_M, 1, 1))
        place = side.at(along_m - 0.6, PAVEMENT_M - shops.DEPTH_M - 0.55)
        if not side.central(along_m) or length(place) < 16:
            return
        outside = pick(rng, ("table", "table", "board", "shrub", ""))
        if outside == "table":
            town.put(
                "Café table", "furniture", partial(furniture.cafe_table, rng), place, side.angle_rad, 1, 2
            )
        elif outside == "board":
            town.put(
                "Board", "sign", partial(shops.pavement_board, rng), place, side.angle_rad + np.pi / 2, 1, 3
            )
        elif outside == "shrub":
            town.put("Shrub", "plant", partial(greenery.shrub, rng), place, 0, (0.8, 0.8, 1.2))
