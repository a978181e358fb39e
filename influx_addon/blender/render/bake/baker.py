"""The baker: Cycles evaluates a material at the texels of some tiles."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import bpy
import numpy as np

from ....arrays import Floats, Ints, length
from ...changes import Changes
from ..renderer import Renderer
from . import bumps, ladder, tiles
from .cache import TileCache
from .ladder import Ladder
from .material_nodes import NEAREST, UV_NAME, BakedTexels, Emitter
from .meshes import ATTRIBUTE_FIELDS, ScratchScene, TriangleSurface
from .shader_graph import ACTIVE_UV, BakeRecipe, ShaderGraphs
from .texel_density import Detail

_METHOD = 4
"""Part of every key in the cache. It goes up whenever the same inputs would give other texels."""
BATCH_TILES = 2048
BASE_SAMPLES, MIN_TEXEL_SAMPLES = 2, 4
_GPU_START_US = 8e6
"""Each bake starts the GPU anew, which takes about as long as this much work takes eight cores."""
_TYPES = {width: (kind, field) for kind, (field, width) in ATTRIBUTE_FIELDS.items() if "FLOAT" in kind}


def texel_samples(pixel_samples: float) -> int:
    """For the coarsest grain. Some eight texels make a pixel, so their noise stays below that of the render."""
    return MIN_TEXEL_SAMPLES if pixel_samples < 32 else 8 if pixel_samples < 64 else 16


class _Part:
    """One material's triangles on one object."""

    def __init__(self, changes: Changes, skin: TriangleSurface, slot: int, recipe: BakeRecipe) -> None:
        self._changes, self.skin, self.recipe = changes, skin, recipe
        self.material, mine = skin.obj.material_slots[slot].material, skin.slot == slot
        names = sorted({UV_NAME, *recipe.attributes} & set(skin.attributes))
        self.corners = {name: skin.attributes[name][mine] for name in names}
        self.corners["position"] = skin.vertices[skin.triangles[mine]]
        self.uv = self.corners[UV_NAME].astype(float)

    @cached_property
    def emitter(self) -> Emitter:
        return Emitter(self._changes, self.material, self.recipe)

    def world(self, points: Floats) -> Floats:
        return points @ self.skin.matrix[:3, :3].T + self.skin.matrix[:3, 3]


class Baker:
    def __init__(
        self,
        scratch_scene: ScratchScene,
        graphs: ShaderGraphs,
        store: TileCache,
        like: Renderer,
        samples: int,
        path: Floats,
    ) -> None:
        """`like` is the video's renderer, and `path` holds places of its camera in the scene's units."""
        self._scratch_scene, self._graphs, self._store, self._path = scratch_scene, graphs, store, path
        scene = scratch_scene.scene
        scene.render.engine, self._device = "CYCLES", like.scene.cycles.device
        scene.render.threads_mode = like.scene.render.threads_mode
        scene.render.threads = like.scene.render.threads
        self._samples = samples
        scene.cycles.use_denoising = scene.cycles.use_adaptive_sampling = False
        self.baked = self.reused = 0

    def texels(
        self,
        skin: TriangleSurface,
        slot: int,
        recipe: BakeRecipe,
        detail: Detail,
        done: Callable[[int], None],
    ) -> BakedTexels | None:
        """Those tiles, of the base and of `detail`, that the material covers, if it covers any."""
        with Changes() as changes:
            part = _Part(changes, skin, slot, recipe)
            content = self._digest(part)
            scales, held, layers = self._ladder(part, ladder.rung_count(detail.pixel_uv), content), [], []
            fine = [detail.tiles[n : n + BATCH_TILES] for n in range(0, len(detail.tiles), BATCH_TILES)]
            for batch in (tiles.BASE, *fine):
                level, most = (
                    batch[len(batch) // 2, 0],
                    BASE_SAMPLES if batch is tiles.BASE else self._samples,
                )
                samples = [scales.samples(layer, level, most) for layer in range(len(recipe.layers))]
                for layer in recipe.normal_layers:
                    # A spread takes two.
                    samples[layer] = max(samples[layer], 2)
                key = hashlib.sha256(content + np.append(batch, samples).tobytes()).hexdigest()
                texels = self._store.get(key)
                if np.shape(texels) == (len(recipe.layers), len(batch), tiles.SIDE, tiles.SIDE, 4):
                    self.reused += 1
                else:
                    self._store.put(key, texels := self._tiles(part, batch, samples))
                    self.baked += 1
                covered = ~np.isnan(texels[0, :, 0, 0, 0])
                held.append(batch[covered])
                layers.append(texels[:, covered])
                done(len(batch))
        if not sum(map(len, held)):
            return None
        return BakedTexels(np.concatenate(held), np.concatenate(layers, axis=1), scales)

    def _digest(self, part: _Part) -> bytes:
        how = (_METHOD, bpy.app.version_string, self._device, list(part.corners))
        content = hashlib.sha256(repr(how).encode() + self._graphs.digest(part.material.node_tree))
        mesh, path = part.skin.obj.data, self._path if part.recipe.distances else ()
        space = np.array([mesh.texspace_location, mesh.texspace_size])
        for values in (part.skin.matrix, space, *part.corners.values(), *path):
            content.update(values.tobytes())
        return content.digest()

    def _tiles(self, part: _Part, batch: Ints, samples: Sequence[int]) -> Any:
        pieces = tiles.clip_to_tiles(part.uv, batch)
        places: Any = (
            pieces.blend(part.uv) * 2.0 ** batch[pieces.tile, :1, None] - batch[pieces.tile, None, 1:]
        )
        finer = ladder.BASE_LEVEL - tiles.BASE[0, 0] if batch is tiles.BASE else 0
        part.emitter.fit_bumps(ladder.PIXEL_TEXELS / 2**finer)
        return self._bake(part, pieces, places, len(batch), samples)

    def _ladder(self, part: _Part, rungs: int, content: bytes) -> Ladder:
        key, layers = hashlib.sha256(content + f"{rungs} rungs".encode()).hexdigest(), len(part.recipe.layers)
        if np.shape(measured := self._store.get(key)) != (2, layers, rungs):
            part.emitter.fit_bumps(ladder.PIXEL_TEXELS)
            texels = self._bake(part, *ladder.scattered_texels(part.uv, rungs), rungs, [1] * layers)
            self._store.put(key, measured := ladder.measure(texels, part.recipe.normal_layers))
        a, b, c = part.world(part.corners["position"]).swapaxes(0, 1)
        uv_area = np.abs(np.linalg.det(part.uv[:, 1:] - part.uv[:, :1])).sum()
        across = np.sqrt((length(np.cross(b - a, c - a)).sum() + 1e-20) / (uv_area + 1e-20))
        return Ladder(float(ladder.PIXEL_TEXELS * across / (tiles.SIDE * 2.0**ladder.COARSEST)), *measured)

    def _bake(
        self,
        part: _Part,
        pieces: tiles.TileTriangles,
        places: Floats,
        count: int,
        samples: Sequence[int],
    ) -> Any:
        """`count` tiles, with `samples` for each layer. `places` put the pieces' corners in their unit tiles."""
        texels = np.full((len(samples), count, tiles.SIDE, tiles.SIDE, 4), np.nan, np.float16)
        if not len(pieces.tile):
            return texels
        cycles, emitter = self._scratch_scene.scene.cycles, part.emitter
        cpu_us = part.recipe.texel_us * max(samples) * count * tiles.SIDE**2
        cycles.device = self._device if cpu_us > _GPU_START_US * len(part.recipe.layers) else "CPU"
        values = {name: pieces.blend(at_corners) for name, at_corners in part.corners.items()}
        if part.recipe.distances:
            world = part.world(values["position"])
            values[NEAREST] = np.min([length(world - place) for place in self._path], axis=0)[..., None]
        values[UV_NAME] = (places + tiles.slots(count)[pieces.tile, None]) / tiles.grid(count)
        width, height = (tiles.SIDE * side for side in tiles.grid(count))
        with Changes() as changes:
            image: Any = bpy.data.images.new(
                "InFlux bake", width, height, alpha=True, float_buffer=True, is_data=True
            )
            image.generated_color, emitter.target.image = (0, 0, 0, 0), changes.own(image)
            mesh = changes.own(_mesh(values, part.skin.obj.data))
            mesh.materials.append(emitter.material)
            obj = bpy.data.objects.new("InFlux bake", mesh)
            obj.matrix_world = part.skin.obj.matrix_world
            self._scratch_scene.enter(changes, obj)
            flat = None
            for layer, cycles.samples in enumerate(samples):
                baked = _emitted(emitter, layer, count)
                if layer in part.recipe.normal_layers:
                    # All of a texel's samples lie on one triangle, so one tells its normal.
                    cycles.samples = 1
                    flat = _emitted(emitter, None, count) if flat is None else flat
                    # Only the tilt is stored, so the mesh's own normal stays exact, on both of its sides.
                    baked = bumps.tilts(baked, flat)
                texels[layer, ..., : baked.shape[-1]] = baked
                tiles.dilate_texels(texels[layer])
        return np.where(np.isnan(texels[..., :1]), texels, np.nan_to_num(texels))


def _emitted(emitter: Emitter, layer: int | None, count: int) -> Floats:
    """(count, SIDE, SIDE, 3) means over each texel, and NaN where no triangle lies."""
    emitter.show(layer)
    if bpy.ops.object.bake(type="EMIT", margin=0, use_clear=False, uv_layer=UV_NAME) != {"FINISHED"}:
        raise KeyboardInterrupt
    image = emitter.target.image
    pixels = np.empty((image.size[1], image.size[0], 4), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    baked = tiles.from_atlas(pixels, count)
    return np.where(baked[..., 3:] > 0, np.nan_to_num(baked[..., :3]).clip(-6e4, 6e4), np.nan)


def _mesh(values: dict[str, Floats], like: Any) -> Any:
    """Separate flat triangles with `values` at their corners."""
    mesh: Any = bpy.data.meshes.new("InFlux bake")
    count = len(values["position"])
    mesh.vertices.add(3 * count)
    mesh.loops.add(3 * count)
    mesh.polygons.add(count)
    mesh.attributes[".corner_vert"].data.foreach_set("value", np.arange(3 * count, dtype=np.int32))
    mesh.polygons.foreach_set("loop_start", np.arange(0, 3 * count, 3, dtype=np.int32))
    for name, corners in {ACTIVE_UV: np.zeros((count, 3, 2)), **values}.items():
        kind, field = _TYPES[corners.shape[-1]]
        attribute = mesh.attributes.get(name) or mesh.attributes.new(name or "InFlux active", kind, "CORNER")
        attribute.data.foreach_set(field, corners.astype(np.float32).ravel())
    mesh.uv_layers[0].active = mesh.uv_layers[0].active_render = True
    mesh.shade_flat()
    mesh.update(calc_edges=True)
    mesh.use_auto_texspace = False
    mesh.texspace_location, mesh.texspace_size = like.texspace_location, like.texspace_size
    return mesh
