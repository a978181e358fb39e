import pickle
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from blob_videos import write_video

from influx_addon.dataset.loader import Augmentation, VideoDataset
from influx_addon.errors import InfluxError

ROOT = Path(__file__).parents[3]
AUGMENT = Augmentation(distort=True, min_crop=0.7, max_offset=0.05, size=(32, 18))
needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is not installed")


def run_python(code, folder):
    """In a process of its own, as a training script would be: one that has loaded no Blender."""
    (folder / "script.py").write_text(
        f"import sys\nsys.path.insert(0, {str(ROOT)!r})\n{code}", encoding="utf-8"
    )
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=folder, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_without_augmentation_a_sample_is_what_is_on_disk(tmp_path):
    write_video(tmp_path / "one", passes=True)
    dataset = VideoDataset(tmp_path)
    sample = dataset[-2]
    assert len(dataset) == len(list(dataset)) == 3
    assert (sample["video"], sample["frame"], sample["LFL"], sample["focus_distance"]) == ("one", 2, 30, 3)
    np.testing.assert_array_equal(sample["K"], [[60, 0, 32], [0, 60.6, 18], [0, 0, 1]])
    assert sample["T"][0, 3] == 2
    assert (sample["image"].shape, sample["image"].dtype) == ((36, 64, 3), np.uint8)
    assert (sample["image"][..., ::2] == [200, 0]).all()
    np.testing.assert_allclose(sample["rays"][0, 0], [-31.5 / 60, -17.5 / 60.6, 1], atol=1e-6)
    np.testing.assert_array_equal(
        sample["depth"], np.load(tmp_path / "one/DepthSharp/DepthSharp_1_0_0002_0.npy")
    )


def test_a_released_video_comes_in_our_conventions(tmp_path):
    write_video(tmp_path / "ours", passes=True)
    write_video(tmp_path / "indoors_full/indoors_000515", passes=True, scene=None)
    dataset = VideoDataset(tmp_path)
    released, ours = dataset[0], dataset[3]
    assert np.isnan(released["T"]).all()
    for key in ("image", "K", "distortion", "rays", "depth", "normal"):
        np.testing.assert_array_equal(released[key], ours[key])


def test_a_video_without_a_pass_has_the_same_keys_and_says_so(tmp_path):
    write_video(tmp_path / "a", passes=True)
    write_video(tmp_path / "b")
    full, bare = VideoDataset(tmp_path, clip=3, augment=AUGMENT)
    assert {key: np.shape(value) for key, value in full.items()} == {key: np.shape(bare[key]) for key in bare}
    assert (full["has_depth"], bare["has_depth"]) == (True, False)
    assert np.isnan(bare["normal"]).all()
    assert not {"depth", "normal", "rays"} & set(VideoDataset(tmp_path, passes=(), rays=False)[0])


@pytest.mark.parametrize(
    ("stride", "expected"),
    [(None, [[1, 2, 3], [4, 5, 6], [1, 2, 3]]), (2, [[1, 2, 3], [3, 4, 5], [5, 6, 7], [1, 2, 3]])],
)
def test_clips_never_run_past_a_videos_end(tmp_path, stride, expected):
    for name, frames in (("a", 7), ("b", 2), ("c", 3)):
        write_video(tmp_path / name, focals=[50] * frames)
    clips = list(VideoDataset(tmp_path, clip=3, stride=stride))
    assert [clip["frame"].tolist() for clip in clips] == expected
    assert (clips[-1]["video"], clips[-1]["image"].shape) == ("c", (3, 36, 64, 3))


def test_a_seed_repeats_a_sample_and_any_other_seed_epoch_or_frame_draws_anew(tmp_path):
    write_video(tmp_path / "b", focals=(50, 50))
    dataset = VideoDataset(tmp_path, augment=AUGMENT, seed=4)
    first, second = dataset
    reseeded = VideoDataset(tmp_path, augment=AUGMENT, seed=5)[0]
    dataset.set_epoch(1)
    assert len({sample["distortion"][0] for sample in (first, second, reseeded, dataset[0])}) == 4
    write_video(tmp_path / "a", focals=(50,))
    np.testing.assert_equal(VideoDataset(tmp_path, augment=AUGMENT, seed=4)[1], first)


def test_a_pickled_copy_keeps_its_epoch_and_goes_its_own_way(tmp_path):
    write_video(tmp_path)
    dataset = VideoDataset(tmp_path, augment=AUGMENT)
    dataset.set_epoch(3)
    copy, expected = pickle.loads(pickle.dumps(dataset)), dataset[0]
    dataset.set_epoch(4)
    np.testing.assert_equal(copy[0], expected)


def test_a_scene_lies_in_one_split_and_stays_there_when_videos_are_added(tmp_path):
    def splits():
        return {
            split: {video.scene for video in VideoDataset(tmp_path, split=split).videos} for split in names
        }

    names = ("train", "val", "test")
    for n in range(30):
        write_video(tmp_path / f"b{n}", focals=(50,), scene=f"scene {n}")
    before = splits()
    for n in range(20, 40):
        write_video(tmp_path / f"a{n}", focals=(50,), scene=f"scene {n}")
    after = splits()
    assert sum(map(len, after.values())) == 40
    assert all(before[split] <= after[split] for split in names)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"clip": 4}, "longest video has 3 frames"),
        ({"clip": 0}, "clip is 0"),
        ({"stride": 1.5}, "stride is 1.5"),
        ({"seed": -1}, "seed is -1"),
        ({"split": "validation"}, "Choose from train, val, test"),
        ({"passes": ["depth"]}, "No video has the pass 'depth'"),
    ],
)
def test_a_wrong_call_is_refused_with_the_way_out(tmp_path, settings, message):
    write_video(tmp_path)
    with pytest.raises(InfluxError, match=message):
        VideoDataset(tmp_path, **settings)


@pytest.mark.parametrize("keep", [0, 0.5])
@pytest.mark.parametrize("kind", ["Image/*.png", "camview/*.npz", "DepthSharp/*.npy"])
def test_a_file_cut_short_is_named(tmp_path, kind, keep):
    write_video(tmp_path, passes=True)
    file = min(tmp_path.glob(kind))
    file.write_bytes(file.read_bytes()[: int(keep * file.stat().st_size)])
    with pytest.raises(InfluxError, match=f"Cannot read .*{file.name}"):
        VideoDataset(tmp_path)[0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"HW": [72, 128]}, "the sidecar says"),
        ({"K": np.full((3, 3), np.nan)}, "not those of a camera"),
        ({"K": {}}, "pickle"),
    ],
)
def test_a_sidecar_that_is_not_its_images_is_refused(tmp_path, change, message):
    write_video(tmp_path)
    file = tmp_path / "camview/camview_1_0_0001_0.npz"
    with np.load(file) as sidecar:
        labels = dict(sidecar)
    np.savez(file, **labels | change)
    with pytest.raises(InfluxError, match=message):
        VideoDataset(tmp_path)[0]


def test_loading_imports_neither_blender_nor_torch(tmp_path):
    write_video(tmp_path / "data")
    code = (
        "from influx_addon.dataset.loader import VideoDataset\nVideoDataset('data')[0]\nprint(*sys.modules)"
    )
    assert not {"bpy", "mathutils", "torch"} & set(run_python(code, tmp_path).split())


WORKERS = """
import numpy as np
from influx_addon.dataset.loader import Augmentation, VideoDataset

if __name__ == "__main__":
    import multiprocessing
    from torch.utils.data import DataLoader

    dataset = VideoDataset("data", clip=2, augment=Augmentation(distort=True, min_crop=0.8, size=(32, 18)))
    # Forking comes first, while no loader's threads are alive.
    for start in sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())):
        workers = 1 if start == "spawn" else 2
        loader = DataLoader(
            dataset, 2, num_workers=workers, persistent_workers=True, multiprocessing_context=start
        )
        for epoch in (0, 1):
            dataset.set_epoch(epoch)
            expected = list(dataset)
            batches = list(loader)
            for key in ("image", "K", "distortion", "rays", "depth"):
                loaded = np.concatenate([batch[key].numpy() for batch in batches])
                np.testing.assert_array_equal(loaded, [sample[key] for sample in expected])
            print(expected[0]["distortion"][0, 0])
"""


@needs_torch
def test_workers_give_the_same_samples_and_follow_the_epoch_while_they_persist(tmp_path):
    write_video(tmp_path / "data/a", focals=(40, 50, 60, 70), passes=True)
    write_video(tmp_path / "data/b", focals=(300, 500), size=(640, 360), scene=None)
    assert len(set(run_python(WORKERS, tmp_path).split())) == 2


@needs_torch
def test_the_ten_line_training_loop_in_the_docs_runs(tmp_path):
    loop = re.search(
        r"```python\n(.*?)```", (ROOT / "docs/guides/loader.md").read_text(encoding="utf-8"), re.DOTALL
    )[1]
    assert len(loop.splitlines()) <= 10
    for n in range(3):
        write_video(tmp_path / f"data/{n}", scene=f"scene {n}")
    seed = "import torch\ntorch.manual_seed(0)\n"
    report = "print(loss.item(), all(weights.grad.abs().sum() > 0 for weights in model.parameters()))"
    loss, learning = run_python(seed + loop + report, tmp_path).split()[-2:]
    assert 0 < float(loss) < np.inf
    assert learning == "True"
