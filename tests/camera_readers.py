"""Exported cameras, each read by its format's own definition.

A reader gives a function for each frame number, from points in Blender's world to pixels from the top left.
"""

import json
import re
import subprocess
from functools import partial

import numpy as np
from scipy.spatial.transform import Rotation

AFTER_EFFECTS = """
const seen = {keys: {}}, AutoOrientType = {NO_AUTO_ORIENT: "none"};
const group = {property: name => ({setValuesAtTimes: (times, values) => seen.keys[name] = {times, values}})};
const addComp = (name, width, height, aspect, duration, fps) => seen.comp = {
  name, width, height, aspect, duration, fps, frameDuration: 1 / fps, openInViewer() {},
  layers: {addCamera: name => seen.camera = {name, property: () => group}}};
const app = {project: {items: {addComp}}, beginUndoGroup() {}, endUndoGroup() {}};
require("vm").runInNewContext(require("fs").readFileSync(process.argv[1], "utf8"), {app, AutoOrientType});
console.log(JSON.stringify(seen));
"""


def _nuke_pixels(translate, rotate, focal, haperture, win_translate, size, aspect, points):
    """The horizontal aperture spans the format, and the window moves in halves of its width."""
    x, y, z = np.transpose(points)
    turn = Rotation.from_euler("zxy", np.array(rotate)[[2, 0, 1]], degrees=True)
    local = turn.inv().apply(np.column_stack([x, z, -y]) - translate)
    window = 2 * focal / haperture * local[:, :2] / -local[:, 2:] - win_translate
    return np.divide(size, 2) + window * size[0] / 2 * [1, -aspect]


def read_chan(path, size, aspect):
    frames = {}
    for frame, *pose, vertical_fov in np.loadtxt(path):
        focal = size[1] / 2 / np.tan(np.radians(vertical_fov) / 2)
        frames[frame] = partial(_nuke_pixels, pose[:3], pose[3:], focal, size[0] * aspect, 0, size, aspect)
    return frames


def nuke_nodes(path):
    """Each node's class, knobs and inputs by its name, as Nuke's stack connects them."""
    nodes, stack = {}, []
    for kind, body in re.findall(r"^(\w+) \{\n(.*?)^\}", path.read_text("utf-8"), re.MULTILINE | re.DOTALL):
        node = dict(line.strip().split(" ", 1) for line in body.splitlines())
        node |= {"class": kind, "inputs": [stack.pop() for _ in range(int(node["inputs"]))]}
        nodes[node.get("name", kind)] = node
        stack.append(node)
    return nodes


def nuke_curve(node, knob):
    curves = re.findall(r"\{curve x(\d+) ([^}]*)\}", node[knob])
    return dict(enumerate(np.array([values.split() for _, values in curves], float).T, int(curves[0][0])))


def read_nuke_camera(camera, format_knob):
    assert (camera["class"], camera["rot_order"]) == ("Camera2", "ZXY")
    width, height, *_, aspect = map(float, format_knob.strip('"').split())
    curves = [nuke_curve(camera, k) for k in ("translate", "rotate", "focal", "haperture", "win_translate")]
    return {n: partial(_nuke_pixels, *(c[n] for c in curves), (width, height), aspect) for n in curves[0]}


def run_jsx(path):
    return json.loads(
        subprocess.run(["node", "-e", AFTER_EFFECTS, path], capture_output=True, check=True).stdout
    )


def read_jsx(path):
    """Positions are in the composition's own pixels, and the rest in square ones."""
    seen = run_jsx(path)
    comp, keys = (
        seen["comp"],
        [seen["keys"][f"ADBE {name}"] for name in ("Position", "Orientation", "Camera Zoom")],
    )
    assert seen["camera"]["autoOrient"] == "none"
    centre, square = np.array([comp["width"] / 2, comp["height"] / 2, 0]), np.array([comp["aspect"], 1, 1])

    def pixels(position, orientation, zoom, points):
        x, y, z = 100 * np.transpose(points)
        away = np.column_stack([x, -z, y]) - (position - centre) * square
        local = Rotation.from_euler("XYZ", orientation, degrees=True).inv().apply(away)
        return (centre + zoom * local / local[:, 2:] / square)[:, :2]

    return {
        round((comp["displayStartTime"] + time) * comp["fps"]): partial(
            pixels, *(k["values"][n] for k in keys)
        )
        for n, time in enumerate(keys[0]["times"])
    }


def read_opentrackio(path):
    def pixels(sample, points):
        (pose,), lens, camera = sample["transforms"], sample["lens"], sample["static"]["camera"]
        turn = Rotation.from_euler(
            "ZXY", [pose["rotation"][k] for k in ("pan", "tilt", "roll")], degrees=True
        )
        right, ahead, up = turn.inv().apply(points - [pose["translation"][k] for k in "xyz"]).T
        x, y = lens["pinholeFocalLength"] * np.array([right, -up]) / (ahead - lens["entrancePupilOffset"])
        for distortion in lens.get("distortion", ()):
            assert distortion["model"] == "Brown-Conrady U-D"
            r2, (p1, p2), k = x * x + y * y, distortion["tangential"], distortion["radial"]
            gain = np.polyval([*k[::2][::-1], 1], r2) / np.polyval([*k[1::2][::-1], 1], r2)
            x, y = (
                gain * x + 2 * p1 * x * y + p2 * (r2 + 2 * x * x),
                gain * y + 2 * p2 * x * y + p1 * (r2 + 2 * y * y),
            )
        size, sensor = (
            np.array([camera[key]["width"], camera[key]["height"]])
            for key in ("activeSensorResolution", "activeSensorPhysicalDimensions")
        )
        return (
            np.column_stack([x, y]) + [lens["projectionOffset"][k] for k in "xy"]
        ) / sensor * size + size / 2

    samples = map(json.loads, path.read_text().splitlines())
    return {sample["timing"]["sequenceNumber"]: partial(pixels, sample) for sample in samples}
