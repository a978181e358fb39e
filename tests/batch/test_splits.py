import json

import pytest

from influx_addon.batch.splits import SplitLists
from influx_addon.errors import InfluxError

SCENES = {"a/room_000000": "room", "a/room_000001": "room"}


def lists(root, overwrite=False):
    return SplitLists(root, frozenset(SCENES), (0, 0, 100), [], overwrite)


@pytest.mark.parametrize(
    "theirs",
    [
        json.dumps({"train": ["a/room_000000"], "val": [], "test": ["a/room_000001"]}, indent=1),
        json.dumps({"train": [], "val": [], "test": list(SCENES)}, indent=2),
        json.dumps({"train": [], "val": [], "test": ["b/hall_000000"]}, indent=1),
        "[1",
    ],
)
def test_a_users_list_goes_only_with_overwrite_and_one_that_is_not_in_the_way_stays(tmp_path, theirs):
    for name in ("splits.json", "split_manifest.json"):
        (tmp_path / name).write_text(theirs)
    with pytest.raises(InfluxError, match="--overwrite"):
        lists(tmp_path).write(SCENES)
    assert (tmp_path / "splits.json").read_text() == theirs
    lists(tmp_path, overwrite=True).write(SCENES)
    assert json.loads((tmp_path / "splits.json").read_text())["test"] == list(SCENES)
    assert (tmp_path / "split_manifest.json").read_text() == theirs


def test_our_list_follows_videos_that_were_deleted_and_old_partial_files_go(tmp_path):
    lists(tmp_path).write(SCENES)
    (tmp_path / ".partial-4711.json").touch()
    lists(tmp_path).write({"a/room_000001": "room"})
    assert json.loads((tmp_path / "splits.json").read_text())["test"] == ["a/room_000001"]
    lists(tmp_path).write({})
    assert not list(tmp_path.iterdir())
