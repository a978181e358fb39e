"""What is worth baking. Costs are counted from the scene, never timed, so a video always decides the same."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....dataset.labels import Label
from ...scene.timeline import metres_per_unit
from . import comparison, equal_psnr, ladder, tiles
from .baker import BASE_SAMPLES, BATCH_TILES, MIN_TEXEL_SAMPLES, texel_samples
from .meshes import ScratchScene, TriangleSurface, has_attributes, static_objects
from .shader_graph import BakeRecipe, ShaderGraphs
from .texel_density import DensitySurvey, Detail

# Microseconds on one core.
_PLAIN_SAMPLE_US = 4
"""With plain materials, for each surface that the path meets."""
_MIN_SAVED_US = 1
_OBJECT_US, _FACE_US, _CALL_US, _RAY_PER_PIXEL_US = 30e3, 30, 15e3, 0.1
_CROP_US = 300e3
_MIN_SAMPLES = 2e6
_SERIAL_WEIGHT = {"CPU": 8, "GPU": 150}
"""How many cores' worth of rendering stands still while one core prepares."""
_SURVEY_SHARE, _SPECULATIVE_SHARE = 0.04, 0.2
"""What a closer look may cost, as shares of the time that stays and of the time that a bake seems to save."""
_TYPICAL_WORTH = 0.8
"""What a baked sample is taken to be worth in plain ones, until crops have measured it."""
_BAKE_SHARE = 0.5
"""Beyond this share of the frames' time, halving the texels' samples saves more than their noise costs."""
_CORNER_BYTES = 80
_COVERED = 0.7
"""The share of a tile that its material typically covers."""


@dataclass(frozen=True)
class BakeJob:
    """One material on one object."""

    skin: TriangleSurface
    slot: int
    recipe: BakeRecipe
    detail: Detail
    mesh_bytes: int
    """Objects that shared a mesh each get their own."""
    saved_us: float
    """Over the whole video."""

    @property
    def name(self) -> str:
        return f"{self.skin.obj.name_full}/{self.slot}"

    @property
    def tile_count(self) -> int:
        return len(tiles.BASE) + len(self.detail.tiles)

    @property
    def bytes(self) -> int:
        table = 4 ** int(self.detail.tiles[:, 0].max(initial=1))
        return self.mesh_bytes + 4 * (table + len(self.recipe.layers) * self.tile_count * tiles.SIDE**2)

    def cost_us(self, samples: int, serial_weight: float) -> float:
        """With `samples` for each fine texel, which smooth inputs will not all take."""
        layers = len(self.recipe.layers) + bool(self.recipe.normal_layers)
        calls = layers * (2 + -(-len(self.detail.tiles) // BATCH_TILES))
        whole_tiles = _COVERED * (samples * len(self.detail.tiles) + BASE_SAMPLES * len(tiles.BASE))
        texels = (whole_tiles + ladder.rung_count(self.detail.pixel_uv)) * tiles.SIDE**2
        return texels * self.recipe.texel_us + serial_weight * calls * _CALL_US


class BakePlanner:
    """Each step costs more than the one before, and is taken only if the video is long enough to repay it."""

    def __init__(
        self,
        scene: Any,
        graphs: ShaderGraphs,
        labels: Sequence[Label],
        samples: int,
        *,
        sharing_gain: float = 1,
        always: bool = False,
        earlier: Collection[str] | None = None,
    ) -> None:
        """`samples` are those traced for each pixel, and shared between frames they seem `sharing_gain` times more.

        `earlier` names the jobs of a video that is being resumed, which are then planned the same again.
        """
        self.texel_samples = texel_samples(samples * sharing_gain)
        self._always, self._earlier, self._forced = always, earlier, always or earlier is not None
        self._scene, self._graphs, self._labels = scene, graphs, labels
        self._pixels = len(labels) * labels[0].HW[0] * labels[0].HW[1]
        self._samples = samples * self._pixels
        self._weight = _SERIAL_WEIGHT[scene.cycles.device]
        self._objects: list[Any] = []
        self._recipes: dict[Any, dict[int, BakeRecipe]] = {}
        self._fixed_us = self._plain_us = 0.0
        self.over_budget: list[BakeJob] = []
        """What `jobs` found worth baking, and had no memory for."""

    def finds_costly_materials(self) -> bool:
        """Reads node graphs only."""
        if not self._forced and self._samples < _MIN_SAMPLES * self._weight / _SERIAL_WEIGHT["CPU"]:
            return False
        self._objects = static_objects(self._scene)
        for obj in self._objects:
            for index, slot in enumerate(obj.material_slots):
                recipe = self._graphs.recipe(slot.material)
                worth = recipe and (self._always or recipe.saved_us > _MIN_SAVED_US)
                if recipe and worth and has_attributes(obj, recipe.attributes):
                    self._recipes.setdefault(obj, {})[index] = recipe
        if not self._recipes:
            return False
        serial_us = sum(_OBJECT_US + _FACE_US * len(obj.data.polygons) for obj in self._objects)
        self._fixed_us = self._weight * (serial_us + _RAY_PER_PIXEL_US * self._pixels)
        # Three surfaces to a path, each picked by its size.
        areas = [np.dot(obj.dimensions, np.roll(obj.dimensions, 1)) + 1e-12 for obj in self._objects]
        saved = [[r.saved_us for r in self._recipes.get(obj, {}).values()] or [0] for obj in self._objects]
        guess_us = 3 * np.average([np.mean(each) for each in saved], weights=areas)
        stake_us = self._samples * (_SURVEY_SHARE * _PLAIN_SAMPLE_US + _SPECULATIVE_SHARE * guess_us)
        return self._forced or bool(guess_us > _MIN_SAVED_US and self._fixed_us < stake_us)

    def jobs(self, scratch_scene: ScratchScene, budget_bytes: float) -> list[BakeJob]:
        """The best gain per byte first, until the budget is spent."""
        skins = [scratch_scene.skin(self._scene, obj, self._attributes(obj)) for obj in self._objects]
        survey = DensitySurvey(skins, self._graphs.passes_on, metres_per_unit(self._scene))
        recipes = {
            (n, slot): recipe
            for n, skin in enumerate(skins)
            for slot, recipe in self._recipes.get(skin.obj, {}).items()
            if (skin.slot == slot).any()
        }
        hits = survey.hits_per_sample(self._labels, np.random.default_rng(0))
        saved_us = {part: self._samples * hits[part] * recipe.saved_us for part, recipe in recipes.items()}
        nodes_us = sum(hits[part] * (recipe.saved_us + recipe.lookup_us) for part, recipe in recipes.items())
        self._plain_us = self._samples * (_PLAIN_SAMPLE_US * max(sum(hits.values()), 1) + nodes_us)
        if not self._forced and not self._repays(sum(saved_us.values()), 0):
            return []
        jobs, sharing = [], Counter(obj.data for obj in self._objects)
        for part, detail in survey.details(self._labels, list(recipes), np.random.default_rng(1)).items():
            skin = skins[part[0]]
            corners = len(skin.obj.data.loops) * (sharing[skin.obj.data] > 1) // len(self._recipes[skin.obj])
            job = BakeJob(skin, part[1], recipes[part], detail, _CORNER_BYTES * corners, saved_us[part])
            if job.tile_count <= tiles.MAX_TILES and (detail.tiles[:, 0] <= tiles.FINEST).all():
                jobs.append(job)
        frames_us = self._plain_us - sum(job.saved_us for job in jobs)
        while self.texel_samples > MIN_TEXEL_SAMPLES and self._cost_us(jobs) > _BAKE_SHARE * frames_us:
            self.texel_samples //= 2
        if self._earlier is not None:
            return [job for job in jobs if job.name in self._earlier]
        chosen, ranked = [], [(job.saved_us - self._cost_us([job]), job) for job in jobs]
        for gain, job in sorted(ranked, key=lambda entry: -entry[0] / entry[1].bytes):
            if not (self._always or gain > 0):
                continue
            if job.bytes > budget_bytes:
                self.over_budget.append(job)
            else:
                chosen.append(job)
                budget_bytes -= job.bytes
        repays = self._repays(sum(job.saved_us for job in chosen), self._cost_us(chosen))
        return chosen if self._always or repays else []

    def _cost_us(self, jobs: Sequence[BakeJob]) -> float:
        return sum(job.cost_us(self.texel_samples, self._weight) for job in jobs)

    def speed_up(self, saved_us: float, worth: float, one_off_us: float = 0) -> float:
        """Of the video at equal PSNR, if a baked sample is worth `worth` plain ones."""
        return worth * self._plain_us / (self._plain_us - saved_us + one_off_us)

    def _repays(self, saved_us: float, bake_us: float) -> bool:
        labels, frames = self._labels, len(self._labels)
        views = len(comparison.view_frames(labels)) / frames * self._pixels / self._samples
        crops = equal_psnr.SEEDS * equal_psnr.crop_pixels(labels) / self._pixels
        renders = 2 * equal_psnr.SEEDS * equal_psnr.crop_count(labels)
        tests_us = (views + crops) * (2 * self._plain_us - saved_us) + renders * _CROP_US
        return self.speed_up(saved_us, _TYPICAL_WORTH, self._fixed_us + bake_us + tests_us) > 1

    def _attributes(self, obj: Any) -> set[str] | None:
        recipes = self._recipes.get(obj)
        return {name for recipe in recipes.values() for name in recipe.attributes} if recipes else None
