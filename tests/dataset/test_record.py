"""A folder goes on only where its frames would be the same, and its record says what rendered them."""

import json

import pytest
from room_videos import edit_record, frame_file, write_room

from influx_addon.dataset.inventory import take_inventory
from influx_addon.dataset.provenance import note_run
from influx_addon.dataset.record import DifferentVideo, claim_folder, differing_setting
from influx_addon.preset.schema import Preset

SCENE = {"name": "room.blend", "fingerprint": "a", "files": {"wall.<UDIM>.png": "1"}}
FIRST = {"influx_rig": "1.0", "blender": "4.5.3 LTS", "python": "3.11.9", "numpy": "1.26.4"}
OTHER_BLENDER = FIRST | {"blender": "5.2.0"}


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "video"


@pytest.fixture
def claim(tmp_path, folder):
    room = take_inventory(write_room(tmp_path / "room", frames=2, size=(16, 9), depth=False))
    labels = [room.label(number) for number in (1, 2)]

    def claimed(scene=SCENE, software=FIRST, then_render=()):
        with claim_folder(folder, Preset(), labels, scene, software):
            for number in then_render:
                for file in (
                    frame_file(folder, "Image", number, ".png"),
                    frame_file(folder, "camview", number, ".npz"),
                ):
                    file.parent.mkdir(exist_ok=True)
                    file.touch()
        return json.loads((folder / "video.json").read_text())

    return claimed


@pytest.mark.parametrize(
    ("scene", "software", "cause"),
    [
        (SCENE, OTHER_BLENDER, "rendered with Blender 4.5.3 LTS, and this is 5.2.0"),
        (SCENE | {"fingerprint": "b"}, OTHER_BLENDER, "rendered with Blender 4.5.3"),
        (SCENE | {"files": {"wall.<UDIM>.png": "2"}}, FIRST, "wall.<UDIM>.png, which its scene reads"),
    ],
)
def test_frames_that_would_differ_are_refused_with_the_cause(claim, folder, scene, software, cause):
    before = claim(then_render=[1])
    with pytest.raises(DifferentVideo, match=cause):
        claim(scene, software)
    assert json.loads((folder / "video.json").read_text()) == before


def test_a_video_that_a_later_revision_began_is_refused(claim, folder):
    claim(then_render=[1])
    edit_record(folder, revision=99)
    with pytest.raises(DifferentVideo, match="a later InFlux Rig"):
        claim()


def test_a_planned_folder_takes_the_versions_that_render_it(claim):
    claim()
    record = claim(SCENE | {"fingerprint": "b"}, OTHER_BLENDER)
    assert (record["software"], record["scene"]["fingerprint"]) == (OTHER_BLENDER, "b")


def test_a_finished_video_keeps_its_record_under_any_software(claim):
    assert claim(then_render=[1, 2]) == claim(software=OTHER_BLENDER)


def test_a_record_without_files_resumes_and_is_held_to_them_from_then_on(claim):
    claim({"name": "room.blend", "fingerprint": "a"}, then_render=[1])
    assert claim()["scene"] == SCENE
    with pytest.raises(DifferentVideo):
        claim(SCENE | {"files": {}})


def test_each_other_version_or_device_that_goes_on_is_listed_once():
    record, newer = {"software": FIRST}, FIRST | {"numpy": "2.0.0"}
    for versions, device in [(FIRST, "CPU"), (newer, "CPU"), (FIRST, "CPU"), (newer, "CPU"), (FIRST, "GPU")]:
        note_run(record, versions, device)
    later = [newer | {"device": "CPU"}, FIRST | {"device": "GPU"}]
    assert record == {"software": FIRST, "device": "CPU", "resumed_with": later}


def test_a_foreign_record_is_refused_as_another_video(claim, folder):
    folder.mkdir()
    (folder / "video.json").write_text("[]")
    with pytest.raises(DifferentVideo, match=r"not a record.*--overwrite"):
        claim()


def test_a_video_from_before_the_sensor_goes_on_only_without_one():
    record = {"preset": {"sensor": {"width_mm": 32.0}}}
    assert differing_setting(record, Preset()) is None
    assert "no sensor" in differing_setting(record, Preset().changed({"sensor.glare": (0.1, 0.1)}))
