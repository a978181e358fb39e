"""Importing USD. Blender leaves out a layer or a texture that it cannot find, and says nothing."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy

from ...versions import expose_bundled_modules
from .formats import STATED_UP
from .refusals import refuse_missing


def import_usd(path: Path) -> None:
    expose_bundled_modules()
    from pxr import Tf, Usd, UsdGeom, UsdShade

    try:
        stage = Usd.Stage.Open(str(path))
    except Tf.ErrorException as error:
        raise ValueError("USD cannot parse it") from error
    missing = set(_missing_layers(stage))
    for asset, spec in list(_unresolved_assets(stage)):
        if not UsdShade.UdimUtils.ResolveUdimTilePaths(asset, spec.layer):
            missing.add(asset)
        elif not Path(asset).is_absolute():
            # Blender finds UDIM tiles only by a path that begins with a dot. It shares this layer, in memory.
            spec.default = f"./{asset}"
    refuse_missing(path.name, missing)
    bpy.ops.wm.usd_import(filepath=str(path))
    scene: Any = bpy.context.scene
    scene[STATED_UP] = UsdGeom.GetStageUpAxis(stage).lower()


def _missing_layers(stage: Any) -> Iterator[str]:
    """Sublayers, references and payloads of the selected variants, and prims that a layer should have."""
    from pxr import Pcp

    kinds = (Pcp.ErrorInvalidSublayerPath, Pcp.ErrorInvalidAssetPath, Pcp.ErrorUnresolvedPrimPath)
    for error in stage.GetCompositionErrors():
        if isinstance(error, kinds) and (named := re.search(r"@(.+?)@(<.+?>)?", str(error))):
            yield named[1] + (named[2] or "" if isinstance(error, Pcp.ErrorUnresolvedPrimPath) else "")


def _unresolved_assets(stage: Any) -> Iterator[tuple[str, Any]]:
    """Each path in use that is no file, and the place in a layer where it is written."""
    from pxr import Sdf, Usd, UsdShade

    for prim in _prims_in_use(stage):
        for attribute in prim.GetAuthoredAttributes():
            # `info:` names the source of another renderer's shader, such as OmniPBR.mdl.
            if attribute.GetTypeName() != Sdf.ValueTypeNames.Asset or attribute.GetNamespace().startswith(
                "info"
            ):
                continue
            shading_input = UsdShade.Input(attribute)
            for source in shading_input.GetValueProducingAttributes() if shading_input else [attribute]:
                asset = source.Get(Usd.TimeCode.EarliestTime())
                if isinstance(asset, Sdf.AssetPath) and asset.path and not asset.resolvedPath:
                    yield asset.path, source.GetPropertyStack(Usd.TimeCode.EarliestTime())[0]


def _prims_in_use(stage: Any) -> set[Any]:
    """Visible lights and volume fields, and the shaders of the materials that visible geometry is bound to."""
    from pxr import Usd, UsdGeom, UsdLux, UsdShade, UsdVol

    used, surfaces = set(), []
    prims = iter(Usd.PrimRange.Stage(stage, Usd.TraverseInstanceProxies()))
    for prim in prims:
        shown = UsdGeom.Imageable(prim)
        if shown and (
            shown.GetVisibilityAttr().Get() == "invisible"
            or shown.GetPurposeAttr().Get() in ("guide", "proxy")
        ):
            prims.PruneChildren()
        elif prim.IsA(UsdGeom.Gprim) or prim.IsA(UsdGeom.Subset):
            surfaces.append(prim)
        elif prim.HasAPI(UsdLux.LightAPI) or prim.IsA(UsdVol.FieldBase):
            used.add(prim)
    bound = UsdShade.MaterialBindingAPI.ComputeBoundMaterials(surfaces, UsdShade.Tokens.full)[0]
    materials = {material.GetPrim() for material in bound if material}
    waiting = [UsdShade.Material(prim).ComputeSurfaceSource()[0].GetPrim() for prim in materials]
    while waiting:
        if (shader := waiting.pop()) and shader not in used:
            used.add(shader)
            for socket in UsdShade.Shader(shader).GetInputs():
                waiting += [source.GetPrim() for source in socket.GetValueProducingAttributes(True)]
    return used
