from types import SimpleNamespace

import pytest


@pytest.fixture(scope="session")
def moving(tmp_path_factory):
    """A video of movers through a lens that zooms and distorts, and each frame's truth by its number."""
    bpy = pytest.importorskip("bpy")
    import moving_scene

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene, folder = bpy.context.scene, tmp_path_factory.mktemp("moving")
    moving_scene.build(scene)
    moving_scene.shoot(scene, folder)
    truths = {n: moving_scene.Truth.of(scene, folder, n) for n in range(1, moving_scene.FRAMES + 1)}
    return SimpleNamespace(folder=folder, truths=truths)
