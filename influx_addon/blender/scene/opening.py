"""Opening a scene, and refusing one that would not render as its author made it."""

from pathlib import Path
from typing import Any

import bpy
from bpy.types import Scene

from ...errors import InfluxError
from ...preset.schema import Preset
from ..worlds import WORLDS, build_world
from ..worlds.conditions import Conditions
from .importing.formats import FORMATS, format_of, imported_format
from .importing.importers import import_file
from .importing.refusals import reading, refuse_missing
from .shading import upstream_nodes
from .timeline import SOURCE_NAME, scene_name


def open_scene(source: str | Path, seed: int = 0, preset: Preset | None = None) -> Scene:
    """Replace what Blender has open with a built-in world or a file. No script in the file runs.

    A world is built with the time of day, the wind and the rooms that `preset` draws.
    """
    path, world = Path(source), str(source).lower()
    if world in WORLDS:
        start_empty()
        build_world(world, seed, Conditions.draw(preset) if preset else None)
    elif not path.is_file():
        raise InfluxError(f"{source} is neither a file nor a built-in world ({', '.join(WORLDS)})")
    elif path.suffix.lower() == ".blend":
        with reading(path):
            bpy.ops.wm.open_mainfile(filepath=str(path.resolve()), load_ui=False, use_scripts=False)
    elif scene_format := format_of(path):
        start_empty()
        with reading(path):
            import_file(path.resolve(), scene_format)
    else:
        *others, last = (known.name for known in FORMATS)
        raise InfluxError(f"{path.name} is not a .blend, {', '.join(others)} or {last} file")
    scene: Any = bpy.context.scene
    scene[SOURCE_NAME] = world if world in WORLDS else path.name
    return scene


def start_empty() -> None:
    # Unlike `read_factory_settings`, this leaves preferences and add-ons alone.
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def materials_in(scene: Scene) -> set[Any]:
    """Materials of the objects that may render, and those that geometry nodes and instances bring in."""
    hidden = {slot.material for obj in scene.objects if obj.hide_render for slot in obj.material_slots}
    shown = {slot.material for obj in scene.objects if not obj.hide_render for slot in obj.material_slots}
    depsgraph: Any = bpy.context.evaluated_depsgraph_get()
    evaluated = {block.original for block in depsgraph.ids if isinstance(block, bpy.types.Material)}
    return (shown | (evaluated - hidden)) - {None}


def check_assets(scene: Scene) -> None:
    """Refuse a scene whose textures or linked files are missing."""
    missing, imported = _missing_data(scene), imported_format(scene)
    lights = [obj.data for obj in scene.objects if obj.type == "LIGHT" and not obj.hide_render]
    for owner in (*materials_in(scene), scene.world, *lights):
        for node in upstream_nodes(owner, "Surface", "Volume", "Displacement"):
            image = getattr(node, "image", None)
            if image and not node.mute and not _loads(image):
                missing.add(image.filepath or image.name)
            elif imported and node.type == "TEX_IMAGE" and not image:
                # An importer that cannot load a texture may leave its node empty, which renders magenta.
                missing.add(f"a texture of {owner.name}")
    way_out = "Put them back." if imported else "Put them back, or pack them into the .blend."
    refuse_missing(scene_name(scene), missing, way_out)


def _missing_data(scene: Scene) -> set[str]:
    """Linked files, volumes and caches that are not where the scene says."""
    files: list[Any] = [block for block in (*bpy.data.volumes, *bpy.data.cache_files) if block.users]
    files += [m for obj in scene.objects for m in obj.modifiers if m.type == "MESH_CACHE" and m.show_render]
    absent = {file.filepath for file in files if file.filepath and not _exists(file)}
    return absent | {library.filepath for library in bpy.data.libraries if library.is_missing}


def _exists(owner: Any) -> bool:
    path = Path(bpy.path.abspath(owner.filepath, library=owner.id_data.library))
    return bool(getattr(owner, "packed_file", None)) or path.is_file()


def _loads(image: Any) -> bool:
    if image.source == "SEQUENCE":
        # Its size is known only while a frame is rendered.
        return _exists(image)
    was_loaded = image.has_data
    readable = image.size[0] > 0
    if not was_loaded:
        image.buffers_free()
    return readable
