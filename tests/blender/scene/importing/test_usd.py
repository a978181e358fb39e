import pytest
from PIL import Image
from scene_files import colour, open_whole, photograph

from influx_addon.blender.scene.importing.formats import imported_format
from influx_addon.errors import InfluxError

STAGE = """#usda 1.0
(
    upAxis = "Z"
    metersPerUnit = 1
    {layer}
)
def Mesh "Wall" (prepend apiSchemas = ["MaterialBindingAPI"])
{{
    point3f[] points = [(-4, 3, -4), (4, 3, -4), (4, 3, 4), (-4, 3, 4)]
    int[] faceVertexCounts = [4]
    int[] faceVertexIndices = [0, 1, 2, 3]
    texCoord2f[] primvars:st = [(0, 0), (1, 0), (1, 1), (0, 1)] (interpolation = "vertex")
    {wall}
}}
def Material "Look"
{{
    asset inputs:picture = @{texture}@
    token outputs:surface.connect = </Look/Surface.outputs:surface>
    token outputs:mdl:surface.connect = </Look/Omniverse.outputs:out>
    def Shader "Surface"
    {{
        uniform token info:id = "UsdPreviewSurface"
        color3f inputs:diffuseColor.connect = </Look/Texture.outputs:rgb>
        token outputs:surface
    }}
    def Shader "Texture"
    {{
        uniform token info:id = "UsdUVTexture"
        asset inputs:file.connect = </Look.inputs:picture>
        float3 outputs:rgb
    }}
    def Shader "Omniverse"
    {{
        uniform asset info:mdl:sourceAsset = @OmniPBR.mdl@
        token outputs:out
    }}
}}
{prims}
"""
BOUND = "rel material:binding = </Look>"
SOFA = """
def "Room" (
    prepend variantSets = "seat"
    variants = {{string seat = "{}"}}
) {{
    variantSet "seat" = {{
        "none" {{
        }}
        "sofa" (references = @sofa.usda@) {{
        }}
    }}
}}
"""


def write(folder, layer="", wall="", texture="gone.png", prims=""):
    (folder / "a.usda").write_text(STAGE.format(layer=layer, wall=wall, texture=texture, prims=prims))
    return folder / "a.usda"


@pytest.mark.parametrize(
    ("parts", "name"),
    [
        ({"wall": BOUND}, "gone.png"),
        ({"wall": BOUND, "texture": "oak.<UDIM>.png"}, "oak.<UDIM>.png"),
        ({"wall": BOUND, "texture": "props.usda"}, "(a texture of Look|props.usda)"),
        ({"layer": "subLayers = [@lights.usda@]"}, "lights.usda"),
        ({"prims": 'def "Sofa" (references = @props/sofa.usda@) {}'}, "sofa.usda"),
        ({"prims": 'def "Sofa" (payload = @sofa.usdc@) {}'}, "sofa.usdc"),
        ({"prims": 'def "Sofa" (references = @props.usda@</Sofa>) {}'}, "props.usda</Sofa>"),
        ({"prims": 'def "Lamp" (instanceable = true\n references = @props.usda@</Lamp>) {}'}, "shade.usda"),
        ({"prims": SOFA.format("sofa")}, "sofa.usda"),
        ({"prims": 'def DomeLight "Sky" {\n asset inputs:texture:file = @sky.hdr@\n}'}, "sky.hdr"),
    ],
)
def test_a_missing_texture_or_layer_is_named(tmp_path, parts, name):
    (tmp_path / "props.usda").write_text(
        '#usda 1.0\ndef "Lamp" {\n def "Shade" (references = @shade.usda@) {}\n}\n'
    )
    with pytest.raises(InfluxError, match=rf"^a\.usda needs files that are missing.*{name}\. "):
        open_whole(write(tmp_path, **parts))


@pytest.mark.parametrize(
    "parts", [{}, {"prims": SOFA.format("none")}, {"wall": f'{BOUND}\n token visibility = "invisible"'}]
)
def test_a_file_that_no_frame_needs_may_be_missing(tmp_path, parts):
    assert imported_format(open_whole(write(tmp_path, **parts))).up == "z"


@pytest.mark.parametrize(("texture", "file"), [("red.png", "red.png"), ("red.<UDIM>.png", "red.1001.png")])
def test_a_texture_shows_and_wins_over_the_display_colour(tmp_path, texture, file):
    Image.new("RGB", (4, 4), (230, 20, 20)).save(tmp_path / file)
    open_whole(
        write(tmp_path, wall=f"{BOUND}\n color3f[] primvars:displayColor = [(0, 1, 0)]", texture=texture)
    )
    assert colour(photograph(tmp_path)) == pytest.approx([0.8, 0, 0], abs=0.08)


@pytest.mark.parametrize(("interpolation", "count"), [("constant", 1), ("uniform", 1), ("vertex", 4)])
def test_the_display_colour_shows_where_no_material_is_bound(tmp_path, interpolation, count):
    values = ", ".join(["(0.8, 0.05, 0.05)"] * count)
    open_whole(
        write(
            tmp_path, wall=f'color3f[] primvars:displayColor = [{values}] (interpolation = "{interpolation}")'
        )
    )
    assert colour(photograph(tmp_path)) == pytest.approx([0.8, 0.05, 0.05], abs=0.08)


def test_points_show_their_display_colour(tmp_path):
    ball = 'point3f[] points = [(0, 2, 0)]\n float[] widths = [1.5] (interpolation = "vertex")'
    paint = 'color3f[] primvars:displayColor = [(0.8, 0.05, 0.05)] (interpolation = "vertex")'
    open_whole(write(tmp_path, prims=f'def Points "Scan" {{\n {ball}\n {paint}\n}}'))
    assert colour(photograph(tmp_path)) == pytest.approx([0.8, 0.05, 0.05], abs=0.1)
