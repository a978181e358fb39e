"""The baker: Cycles evaluates a material at the texels of some tiles."""

import hashlib
from collections.abc import Callable
from typing import Any

import bpy
import numpy as np

from ....arrays import Floats, Ints, dot, length
from ...changes import Changes
from ...versions import BAKED_SPAN
from ..renderer import Renderer
from . import tiles
from .cache import TileCache
from .material_nodes import NEAREST, UV_NAME, Emitter
from .meshes import ATTRIBUTE_FIELDS, ScratchScene, TriangleSurface
from .shader_graph import ACTIVE_UV, BakeRecipe, ShaderGraphs
from .texel_density import Detail

_METHOD = 3
"""Part of every key in the cache. It goes up whenever the same inputs would give other texels."""
BATCH_TILES = 2048
_GPU_START_US = 8e6
"""Each bake starts the GPU anew, which takes about as long as this much work takes eight cores."""
_TYPES = {width: (kind, field) for kind, (field, width) in ATTRIBUTE_FIELDS.items() if "FLOAT" in kind}


def texel_samples(pixel_samples: int) -> int:
    """About four texels make a pixel, so their noise stays that of the render. One would show cloth as moiré."""
    return 4 if pixel_samples < 32 else 8 if pixel_samples < 64 else 16


class Baker:
    def __init__(
        self,
        scratch_scene: ScratchScene,
        graphs: ShaderGraphs,
        store: TileCache,
        like: Renderer,
        path: Floats,
    ) -> None:
        """`like` is the video's renderer, and `path` holds places of its camera in the scene's units."""
        self._scratch_scene, self._graphs, self._store, self._path = scratch_scene, graphs, store, path
        scene = scratch_scene.scene
        scene.render.engine, self._device = "CYCLES", like.scene.cycles.device
        scene.render.threads_mode = like.scene.render.threads_mode
        scene.render.threads = like.scene.render.threads
        scene.cycles.samples = texel_samples(like.samples)
        scene.cycles.use_denoising = scene.cycles.use_adaptive_sampling = False
        self.baked = self.reused = 0

    def texels(
        self,
        skin: TriangleSurface,
        slot: int,
        recipe: BakeRecipe,
        detail: Detail,
        done: Callable[[int], None],
    ) -> tuple[Ints, Any]:
        """The tiles, of the base and of `detail`, that the material covers, and their texels by layer.

        A normal's texel holds its mean tilt, and as a fourth value the variance about that.
        """
        material, mine = skin.obj.material_slots[slot].material, skin.slot == slot
        corners = {name: values[mine] for name, values in skin.attributes.items()}
        corners = {name: corners[name] for name in sorted({UV_NAME, *recipe.attributes} & set(corners))}
        corners["position"] = skin.vertices[skin.triangles[mine]]
        space = np.array([skin.obj.data.texspace_location, skin.obj.data.texspace_size])
        cycles = self._scratch_scene.scene.cycles
        how = (_METHOD, bpy.app.version_string, self._device, cycles.samples, list(corners))
        content = hashlib.sha256(repr(how).encode() + self._graphs.digest(material.node_tree))
        for values in (skin.matrix, space, *corners.values(), *(self._path if recipe.distances else ())):
            content.update(values.tobytes())
        fine = [detail.tiles[n : n + BATCH_TILES] for n in range(0, len(detail.tiles), BATCH_TILES)]
        batches = [(tiles.BASE, 1.0), *((batch, detail.pixel_texels) for batch in fine)]
        held, layers, emitter = [], [], None
        with Changes() as changes:
            for batch, pixel_texels in batches:
                key = hashlib.sha256(content.digest() + np.append(batch, pixel_texels).tobytes()).hexdigest()
                texels = self._store.get(key)
                if np.shape(texels) == (len(recipe.layers), len(batch), tiles.SIDE, tiles.SIDE, 4):
                    self.reused += 1
                else:
                    emitter = emitter or Emitter(changes, material, recipe)
                    emitter.fit_bumps(pixel_texels / BAKED_SPAN)
                    texels = self._bake(emitter, recipe, skin, corners, batch)
                    self._store.put(key, texels)
                    self.baked += 1
                covered = ~np.isnan(texels[0, :, 0, 0, 0])
                held.append(batch[covered])
                layers.append(texels[:, covered])
                done(len(batch))
        return np.concatenate(held), np.concatenate(layers, axis=1)

    def _bake(
        self,
        emitter: Emitter,
        recipe: BakeRecipe,
        skin: TriangleSurface,
        corners: dict[str, Floats],
        batch: Ints,
    ) -> Any:
        texels = np.full((len(recipe.layers), len(batch), tiles.SIDE, tiles.SIDE, 4), np.nan, np.float16)
        pieces = tiles.clip_to_tiles(corners[UV_NAME].astype(float), batch)
        if not len(pieces.tile):
            return texels
        cycles = self._scratch_scene.scene.cycles
        cpu_us = recipe.texel_us * cycles.samples * len(batch) * tiles.SIDE**2
        cycles.device = self._device if cpu_us > _GPU_START_US * len(recipe.layers) else "CPU"
        values = {name: pieces.blend(at_corners) for name, at_corners in corners.items()}
        if recipe.distances:
            world = values["position"] @ skin.matrix[:3, :3].T + skin.matrix[:3, 3]
            values[NEAREST] = np.min([length(world - place) for place in self._path], axis=0)[..., None]
        shift = (tiles.slots(len(batch)) - batch[:, 1:])[pieces.tile, None]
        values[UV_NAME] = (values[UV_NAME] * 2.0 ** batch[pieces.tile, :1, None] + shift) / tiles.grid(
            len(batch)
        )
        width, height = (tiles.SIDE * side for side in tiles.grid(len(batch)))
        with Changes() as changes:
            image: Any = bpy.data.images.new(
                "InFlux bake", width, height, alpha=True, float_buffer=True, is_data=True
            )
            image.generated_color, emitter.target.image = (0, 0, 0, 0), changes.own(image)
            mesh = changes.own(_mesh(values, skin.obj.data))
            mesh.materials.append(emitter.material)
            obj = bpy.data.objects.new("InFlux bake", mesh)
            obj.matrix_world = skin.obj.matrix_world
            self._scratch_scene.enter(changes, obj)
            flat = None
            for index, layer in enumerate(recipe.layers):
                baked = _emitted(emitter, index, len(batch))
                if layer[0].kind == "NORMAL":
                    flat = _emitted(emitter, None, len(batch)) if flat is None else flat
                    # Only the tilt is stored, so the mesh's own normal stays exact, on both of its sides.
                    texels[index, ..., 3] = np.maximum(1 - 1e-5 - dot(baked, baked), 0)
                    baked -= flat * dot(baked, flat)[..., None]
                texels[index, ..., :3] = baked
                tiles.dilate_texels(texels[index])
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
