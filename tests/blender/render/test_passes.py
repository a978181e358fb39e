"""Depth and normals against surfaces whose equations are known."""

import bpy
import numpy as np
import pytest
from staging import add_box, add_camera, material, preset, rays_through, render, sidecar

from influx_addon.blender.rig.camera_rig import attach_rig
from influx_addon.blender.scene.timeline import set_scene_values
from influx_addon.blender.shot.lens_keys import key_lens
from influx_addon.dataset import layout

WALL = ((0, 6.5, 0), (4, 1, 30))
PILLAR = ((-0.5, 2.2, 0.3), (0.5, 0.4, 0.9))
PANE = ((0.6, 3.01, -0.2), (0.8, 0.02, 1.1))
VEIL = ((0.1, 4.01, 0.9), (1.5, 0.02, 0.5))


def true_maps(label):
    """Planar depth and camera-space normals of the four boxes, by the slab method at pixel centres."""
    height, width = label["HW"]
    grid = np.stack(np.meshgrid(np.arange(width), np.arange(height)), -1).reshape(-1, 1, 2) + 0.5
    rotation, origin = label["T"][:3, :3], label["T"][:3, 3]
    rays = rays_through(label["K"], label["distortion"], grid) @ rotation.T
    depth, normal = np.full(len(rays), np.inf), np.zeros((len(rays), 3))
    for centre, size in (WALL, PILLAR, PANE, VEIL):
        ends = np.array([(np.add(centre, side * np.array(size)) - origin) / rays for side in (-0.5, 0.5)])
        enter, leave = ends.min(axis=0), ends.max(axis=0).min(axis=1)
        nearer = (enter.max(axis=1) < np.minimum(leave, depth)) & (leave > 0)
        depth[nearer] = enter.max(axis=1)[nearer]
        normal[nearer] = (-np.sign(rays) * np.eye(3)[enter.argmax(axis=1)])[nearer]
    return depth.reshape(height, width), (normal @ rotation).reshape(height, width, 3)


def shoot(scene, folder, *overrides, unit=1.0):
    scene.unit_settings.scale_length = unit
    looks = (None, None, material("ShaderNodeBsdfGlass"), material("ShaderNodeBsdfPrincipled", Alpha=0.2))
    for (centre, size), look in zip((WALL, PILLAR, PANE, VEIL), looks, strict=True):
        add_box(np.divide(centre, unit), np.divide(size, unit), look)
    add_camera(np.array([0.1, 0, 0.05]) / unit, (1.6, 0.1, 0.05)).data.clip_end = 100 / unit
    lens = ("zoom={min_mm: 35, max_mm: 35}", "lens.f_number=0.5", "focus.distance_m=0.4")
    settings = preset("path.style=keep", "render.passes=[depth, normal]", *lens, *overrides, frames=2)
    set_scene_values(scene, settings)
    attach_rig(scene)
    key_lens(scene, settings)
    render(scene, settings, folder)
    kinds = ("Depth", "DepthSharp", "SurfaceNormal", "SurfaceNormalSharp")
    return {kind: np.load(layout.frame_path(folder, kind, 2, ".npy")) for kind in kinds}


def assert_sharp_maps_are_true(maps, label):
    depth, normal = true_maps(label)
    assert 0.05 < np.isinf(depth).mean() < 0.5
    wrong = ~np.isclose(maps["DepthSharp"], depth, rtol=2e-4)
    assert wrong.sum() == 0
    assert np.abs(maps["SurfaceNormalSharp"] - normal).max() < 1e-3


@pytest.mark.parametrize(
    ("override", "unit"),
    [
        ("lens.distortion=none", 1),
        ("lens.motion_blur=1", 0.001),
        ("lens.distortion={k1: -0.3, p1: 0.004, p2: -0.003}", 1),
    ],
)
def test_sharp_depth_and_normals_are_those_of_the_true_surfaces_at_edges_and_on_glass(
    scene, tmp_path, override, unit
):
    maps = shoot(scene, tmp_path, override, unit=unit)
    assert_sharp_maps_are_true(maps, sidecar(tmp_path, 2))
    assert all(values.dtype == np.float32 for values in maps.values())


@pytest.mark.program
@pytest.mark.parametrize("attempt", range(25))
def test_motion_blur_comes_back_after_the_passes_without_a_crash(scene, tmp_path, attempt):
    shoot(scene, tmp_path, "lens.motion_blur=1", unit=0.001)
    assert layout.frame_path(tmp_path, "Image", 2, ".png").exists()


def test_fog_is_not_a_surface_in_the_passes(scene, tmp_path):
    add_box((0, 3, 0), (20, 4.5, 20), material("ShaderNodeVolumeScatter", "Volume", Density=0.5))
    scene.world = bpy.data.worlds.new("Fog")
    if scene.world.node_tree is None:
        scene.world.use_nodes = True
    tree = scene.world.node_tree
    haze = tree.nodes.new("ShaderNodeVolumeScatter")
    tree.links.new(haze.outputs[0], tree.get_output_node("ALL").inputs["Volume"])
    assert_sharp_maps_are_true(shoot(scene, tmp_path), sidecar(tmp_path, 2))
    assert tree.get_output_node("ALL").inputs["Volume"].is_linked


def test_defocused_depth_scatters_edges_but_stays_on_surfaces(scene, tmp_path):
    maps = shoot(scene, tmp_path)
    depth, sharp = maps["Depth"], maps["DepthSharp"]
    assert 0.03 < (~np.isclose(depth, sharp, rtol=0.05)).mean() < 0.5
    assert not ((depth > 4.4) & (depth < 5.6)).any()
    assert layout.frame_path(tmp_path, "Depth", 1, ".png").exists()
