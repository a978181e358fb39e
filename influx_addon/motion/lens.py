"""The lens of one video, drawn from the preset: its zoom curve, and all that stays fixed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..errors import InfluxError
from ..optics.cameras import Camera, intrinsic_matrix
from ..optics.lens_profile import LensProfile
from ..optics.lut import Lut
from ..optics.models import OPENCV
from ..optics.sampled_lens import sample_profile
from ..optics.thin_lens import Values, sharp_dioptres
from ..optics.twin import twin_of
from ..preset.schema import SETTINGS, Preset
from .curves import Keys, bounded_walk, key_times, operated_keys
from .fisheye_lens import drawn_fisheye, with_fisheye_prime


@dataclass(frozen=True)
class DrawnLens:
    sensor_width_mm: float
    f_number: float
    breathing: float
    chromatic_aberration: float
    vignetting: float
    iris_blades: int
    motion_blur: float
    profile: LensProfile | None
    centre: Floats
    wander: Floats
    """The principal point lies `centre` + `wander` · ln(LFL in mm) image widths right of and below centre."""
    lut: Lut | None = None
    """A measured lens, which stands in for the breathing, the principal point and the profile."""

    def intrinsics(self, preset: Preset, lfl_mm: Floats) -> Camera:
        """The camera at each LFL when focused at infinity, which is the widest view."""
        video = preset.video
        if self.lut:
            size = video.width, video.height
            return twin_of(self.lut).intrinsics(
                lfl_mm, np.inf, self.sensor_width_mm, size, video.pixel_aspect
            )
        fx = (
            lfl_mm
            * (self.profile.focal_scale(lfl_mm) if self.profile else 1)
            * video.width
            / self.sensor_width_mm
        )
        right, down = video.width * (self.centre + self.wander * np.log(lfl_mm)[:, None]).T
        K = intrinsic_matrix(
            fx, fx * video.pixel_aspect, video.width / 2 + right, video.height / 2 + down * video.pixel_aspect
        )
        distortion = self.profile.coefficients(lfl_mm) if self.profile else np.zeros((len(fx), 4))
        return Camera(
            K, distortion, (video.width, video.height), self.profile.model if self.profile else OPENCV
        )


@dataclass(frozen=True)
class Optics:
    """The lens at each frame, as far as planning needs it."""

    intrinsics: Camera
    """When focused at infinity."""
    breathing_m: Floats
    """Focus at depth d narrows the view by about the factor 1 + breathing_m / d."""
    sharp_dioptres: Floats

    @classmethod
    def of(
        cls,
        intrinsics: Camera,
        lfl_mm: Floats,
        breathing: Values,
        f_number: Values,
        sensor_width_mm: Values,
    ) -> "Optics":
        sharp = sharp_dioptres(lfl_mm, lfl_mm, f_number, sensor_width_mm)
        return cls(intrinsics, breathing * lfl_mm / 1000, sharp)


def narrowest(lenses: Sequence[Optics]) -> Optics:
    """At each frame the longest of the lenses, at the first one's size. That one is the hardest to aim."""
    lenses = [lens for lens in lenses if lens.intrinsics.model.perspective] or lenses
    first = lenses[0].intrinsics
    K = np.array([lens.intrinsics.K for lens in lenses])
    for matrices, lens in zip(K, lenses, strict=True):
        matrices[:, :2] *= np.divide(first.size, lens.intrinsics.size)[:, None]
    chosen = K[:, :, 0, 0].argmax(axis=0), np.arange(K.shape[1])
    distortion = np.array([lens.intrinsics.distortion for lens in lenses])[chosen]
    return Optics(
        Camera(K[chosen], distortion, first.size, first.model),
        np.array([lens.breathing_m for lens in lenses])[chosen],
        np.array([lens.sharp_dioptres for lens in lenses])[chosen],
    )


def draw_zoom(preset: Preset) -> Keys:
    """LFL in mm, as a bounded random walk or as an operator sets it."""
    rng, zoom = preset.rng("zoom"), with_fisheye_prime(preset).zoom
    if zoom.min_mm == zoom.max_mm:
        return Keys.eased(np.array([0]), np.array([zoom.min_mm]))
    if preset.draw("zoom.style") == "operator":
        times, places = operated_keys(rng, preset.video.frames, preset.video.fps)
        return Keys.monotone(times, zoom.min_mm * (zoom.max_mm / zoom.min_mm) ** places)

    def millimetres(place: Floats | float) -> Floats:
        if zoom.scale == "log":
            return np.asarray(zoom.min_mm * (zoom.max_mm / zoom.min_mm) ** place)
        return np.asarray(zoom.min_mm + (zoom.max_mm - zoom.min_mm) * place)

    times = key_times(rng, preset.video.frames, np.array(zoom.key_spacing_s) * preset.video.fps)
    walk = bounded_walk(
        rng,
        len(times),
        zoom.max_step_mm / (zoom.max_mm - zoom.min_mm),
        lambda a, b: bool(abs(millimetres(a) - millimetres(b)) <= zoom.max_step_mm),
    )
    return Keys.monotone(times, millimetres(walk))


def draw_lens(preset: Preset) -> DrawnLens:
    """Draw each range of the preset once. A lens that would fold the picture is refused."""

    def draw(key: str) -> float:
        return float(preset.rng(key).uniform(*SETTINGS[key].of(preset)))

    preset = with_fisheye_prime(preset)
    zoom, sensor_width_mm = preset.zoom, draw("sensor.width_mm")
    fewest, most = preset.lens.iris_blades
    blades = int(preset.rng("lens.iris_blades").integers(int(fewest), int(most) + 1))
    centre, wander = _decentre(preset, draw("lens.decentring"))
    lut = preset.lens.profile if isinstance(preset.lens.profile, Lut) else None
    lens = DrawnLens(
        sensor_width_mm=sensor_width_mm,
        f_number=draw("lens.f_number"),
        breathing=float(np.clip(twin_of(lut).mean_breathing(), 0, 2)) if lut else draw("lens.breathing"),
        chromatic_aberration=draw("lens.chromatic_aberration"),
        vignetting=draw("lens.vignetting"),
        iris_blades=blades if blades >= 3 else 0,
        motion_blur=draw("lens.motion_blur"),
        profile=_profile(preset, sensor_width_mm),
        centre=centre,
        wander=wander,
        lut=lut,
    )
    steps = np.geomspace(zoom.min_mm, zoom.max_mm, 64)
    if folding := lens.intrinsics(preset, steps).folding_frames():
        raise InfluxError(
            f"This lens's distortion folds the picture over itself at {steps[folding[-1]]:.3g} mm on a "
            f"{sensor_width_mm:.3g} mm sensor. Weaken lens.distortion, raise zoom.min_mm or lower sensor.width_mm."
        )
    return lens


def _decentre(preset: Preset, reach: float) -> tuple[Floats, Floats]:
    """A straight drift between the zoom's two ends, the farther of which lies `reach` off centre."""
    rng = preset.rng("principal point")
    ends = rng.normal(size=2) + 0.5 * rng.normal(size=(2, 2))
    wide, long = ends * reach / np.hypot(*ends.T).max()
    octaves = np.log(preset.zoom.max_mm / preset.zoom.min_mm)
    wander = (long - wide) / max(octaves, 0.5)
    return wide - wander * np.log(preset.zoom.min_mm), wander


def _profile(preset: Preset, sensor_width_mm: float) -> LensProfile | None:
    lens, zoom, video = preset.lens, preset.zoom, preset.video
    if isinstance(lens.profile, LensProfile):
        return lens.profile
    if fisheye := drawn_fisheye(preset):
        return fisheye
    if lens.distortion == "sampled":
        height_mm = sensor_width_mm * video.height / video.width / video.pixel_aspect
        return sample_profile(preset.rng("distortion"), zoom.min_mm, zoom.max_mm, sensor_width_mm, height_mm)
    if isinstance(lens.distortion, str) or not any(lens.distortion):
        return None
    k1, k2, p1, p2 = lens.distortion
    return LensProfile("Constant distortion", "", sensor_width_mm, 0.0, ((zoom.min_mm, k1, k2, p1, p2),))
