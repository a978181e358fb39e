"""Whether a scene's compositor leaves every point of the picture where the camera put it."""

from typing import Any

from ..versions import compositor_tree

# By their types' names, without the prefix. A node that is not listed may do anything.
_HARMLESS = {
    *("Composite", "Viewer", "OutputFile", "GroupInput", "GroupOutput", "Reroute", "Frame", "Switch"),
    *("RGB", "Value", "Time", "SceneTime", "Math", "MapRange", "MapValue", "Clamp", "FloatCurve", "ValToRGB"),
    *("BrightContrast", "ColorBalance", "ColorCorrection", "CurveRGB", "RGBCurve", "Exposure", "Gamma"),
    *("HueCorrect", "HueSat", "Invert", "Tonemap", "Posterize", "RGBToBW", "Normalize", "Levels"),
    *("ConvertColorSpace", "ConvertToDisplay", "SeparateColor", "CombineColor", "SetAlpha", "PremulKey"),
    *("Mix", "MixRGB", "AlphaOver", "Zcombine", "IDMask", "Denoise", "Glare"),
}


def warping_node(scene: Any) -> Any:
    """The first node that may move or replace part of the scene's picture, or None."""
    return _warping_node(compositor_tree(scene), scene.original)


def _warping_node(tree: Any, scene: Any) -> Any:
    for node in tree.nodes if tree else ():
        kind = node.bl_idname.removeprefix("Compositor").removeprefix("Shader").removeprefix("Node")
        if node.mute or kind in _HARMLESS:
            continue
        if kind == "Group":
            if inner := _warping_node(node.node_tree, scene):
                return inner
        elif kind != "RLayers" or (node.scene and node.scene.original != scene):
            return node
    return None
