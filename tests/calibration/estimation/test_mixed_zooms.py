import numpy as np
import pytest
from PIL import ExifTags, Image

from influx_addon.calibration.estimation import Unknowable, estimate, estimate_zoom


@pytest.mark.parametrize("tag", [ExifTags.Base.FocalLength, ExifTags.Base.FocalLengthIn35mmFilm])
@pytest.mark.parametrize(
    ("zooms", "cause"), [((24, 50, 35), r"24 mm \(0.jpg\) and 50 mm \(1.jpg\)"), ((24, 0, 24), "detail")]
)
def test_photos_are_refused_for_their_exif_only_if_it_tells_of_two_zooms(tmp_path, tag, zooms, cause):
    for number, zoom in enumerate(zooms):
        exif = Image.Exif()
        exif.get_ifd(ExifTags.IFD.Exif)[tag] = zoom
        Image.fromarray(np.full((80, 96), 128, np.uint8)).save(tmp_path / f"{number}.jpg", exif=exif)
    if cause == "detail" and tag == ExifTags.Base.FocalLengthIn35mmFilm:
        assert estimate(tmp_path).source == "exif"
    else:
        with pytest.raises(Unknowable, match=cause):
            estimate(tmp_path)


def test_a_single_photo_gets_the_focal_length_of_its_exif_under_that_name(tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = 50
    Image.new("L", (360, 240)).save(tmp_path / "one.jpg", exif=exif)
    found = estimate(tmp_path / "one.jpg").as_data()
    assert (found["source"], found["fx"], found["cx"]) == ("exif", pytest.approx(500, rel=1e-3), 180)
    assert estimate_zoom(tmp_path / "one.jpg").intrinsics[0, 0] == found["fx"]
