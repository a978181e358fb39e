import json
import ntpath
import os
import re
import shutil

import cv2
import numpy as np
import pytest
from blob_videos import write_video
from playwright.sync_api import expect, sync_playwright
from room_videos import command, edit, edit_record, frame_file, read, write_room
from watching import until

from influx_addon.dataset.report.statistics import sharpness
from influx_addon.io.video import encode_video

MARKUP = "<img src=x onerror=\"document.title='ran'\"> #?%20&$style"


def data_in(path):
    blocks = re.findall(r'<script type="application/json" id="(.*?)">(.*?)</script>', path.read_text())
    return {name: json.loads(text) for name, text in blocks}


def with_movie(folder, fps=12):
    encode_video(sorted(folder.glob("Image/*.png")), fps, folder / "preview.mp4")
    return folder


def test_the_figures_are_those_worked_by_hand(tmp_path):
    write_room(tmp_path, frames=2, size=(32, 18), depth=False)
    for number in (1, 2):
        T = np.eye(4)
        T[0, 3] = 0.1 * number
        edit(tmp_path, number, K=[[16, 0, 16], [0, 16, 9], [0, 0, 1]], T=T, focus_distance=3)
    assert command("report", tmp_path) == 0
    medians = data_in(tmp_path / "report.html")["index"]["videos"][0]["medians"]
    wanted = {"fov": 90, "focus": 3, "distortion": 0, "parallax": np.degrees(1.2 * (1 / 1 - 1 / 5))}
    assert {key: medians[key] for key in wanted} == pytest.approx(wanted, rel=1e-3)


def test_a_blurred_image_is_less_sharp():
    image = np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8).repeat(8, 0).repeat(8, 1)
    assert sharpness(image) > 4 * sharpness(cv2.GaussianBlur(image, (0, 0), 4))


def test_foreign_and_unreadable_videos_are_listed_and_no_text_is_markup(tmp_path):
    write_video(tmp_path / "synth", scene=None)
    write_room(tmp_path / MARKUP, frames=1, size=(16, 9), scene="</script><!--")
    frame_file(write_room(tmp_path / "cut", frames=1, size=(16, 9)), "camview", 1, ".npz").write_bytes(b"PK")
    assert command("report", tmp_path) == 0
    videos = data_in(tmp_path / "report.html")["index"]["videos"]
    assert [(video["name"], video["state"]) for video in videos] == [
        (MARKUP, ""),
        ("cut", "unreadable"),
        ("synth", ""),
    ]
    text = (tmp_path / "report.html").read_text()
    assert not any(part in text for part in ("<img src=x", "</script><!--", str(tmp_path)))


def damaged_dataset(root):
    write_room(root / "rooms/a_sound", depth=False)
    cut = frame_file(with_movie(write_room(root / "rooms/cut", depth=False)), "Image", 1, ".png")
    cut.write_bytes(cut.read_bytes()[:200])
    frame_file(root / "rooms/cut", "camview", 4, ".npz").write_bytes(b"PK")
    write_room(root / "rooms/stopped", depth=False)
    for number in (3, 4, 5, 6):
        frame_file(root / "rooms/stopped", "Image", number, ".png").unlink()
    for name in ("locks", "work/rooms.begun"):
        (root / ".batch" / name).mkdir(parents=True)
    return root


def test_only_frames_that_exist_count_and_a_cut_file_costs_one_frame(tmp_path):
    assert command("report", damaged_dataset(tmp_path)) == 0
    data = data_in(tmp_path / "report.html")
    videos = data["index"]["videos"]
    assert [(video["name"], video["frames"], video["state"]) for video in videos] == [
        ("rooms/a_sound", 6, ""),
        ("rooms/cut", 6, "damaged: 2 bad frames"),
        ("rooms/stopped", 2, "unfinished: 4 of 6 frames missing"),
        ("rooms/begun", 0, "missing"),
    ]
    assert [sum(video["counts"]["fov"]) for video in videos[:3]] == [6, 5, 2]
    assert videos[1]["thumbnail"]
    assert [data[f"curves-{n}"]["marks"] for n in range(3)] == [
        [],
        [[1, 1, True], [4, 4, True]],
        [[3, 6, False]],
    ]
    assert "cut short" in data["curves-1"]["faults"][0][2]
    assert "has not ended" in data["index"]["faults"][0]


def test_a_page_on_another_drive_links_to_the_videos_by_their_whole_address(tmp_path, monkeypatch):
    folder = write_room(tmp_path / "a clip", frames=1, size=(16, 9), depth=False)
    monkeypatch.setattr(os.path, "relpath", lambda *_: ntpath.relpath("D:/data", "C:/pages"))
    assert command("report", folder, "--out", tmp_path / "page.html") == 0
    assert data_in(tmp_path / "page.html")["curves-0"]["folder"] == f"{tmp_path.as_uri()}/a%20clip"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=60_000)
    flags = [
        "--disable-gpu",
        "--disable-quic",
        "--disable-background-networking",
        "--force-color-profile=srgb",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def open_report(browser):
    """Opens a folder's report from the disk. The page must raise no error and ask nothing of a network."""
    page, trouble = browser.new_page(viewport={"width": 1360, "height": 860}), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on(
        "request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request.url)
    )

    def opened(folder):
        assert command("report", folder) == 0
        page.goto((folder / "report.html").as_uri())
        return page

    yield opened
    page.close()
    assert not trouble


def wait_for_frame(page, pattern):
    """Looks at every picture that the browser draws, so a playing clip cannot slip past."""
    # Playwright's own wait_for_function needs eval, which the page's policy forbids.
    page.locator("#frame").evaluate(
        """(label, wanted) => new Promise((done, fail) => {
            setTimeout(() => fail(new Error(label.textContent)), 60000);
            const look = () => RegExp(wanted).test(label.textContent) ? done() : requestAnimationFrame(look);
            look();
        })""",
        f"^frame {pattern} /",
    )


@pytest.mark.program
def test_the_cursor_follows_the_clip_and_a_click_on_a_curve_seeks(tmp_path, open_report):
    page = open_report(with_movie(write_room(tmp_path, frames=25, depth=False)))
    wait_for_frame(page, r"\d\d")
    assert page.locator("video").evaluate("video => video.videoWidth") == 80
    chart = page.locator("#curves svg").first
    left, right = (float(chart.locator(".grid").first.get_attribute(end)) for end in ("x1", "x2"))
    chart.click(position={"x": left + (right - left) / 4, "y": 50})
    wait_for_frame(page, 7)
    assert page.locator("video").evaluate("video => video.paused && Math.floor(12 * video.currentTime)") == 6
    assert f"LFL {read(tmp_path, 7)['LFL']:.4g} mm" in page.inner_text("#curves")
    place = float(chart.locator(".cursor").get_attribute("transform")[len("translate(") : -1])
    assert place == pytest.approx(left + (right - left) / 4)


@pytest.mark.program
@pytest.mark.parametrize("size", [(160, 90), (1280, 720)])
def test_the_movies_colours_are_the_pngs(tmp_path, open_report, size):
    colours = np.array(
        [[[220, 40, 40], [30, 200, 60], [40, 60, 210], [25, 25, 25], [128, 128, 128]]], np.uint8
    )
    write_room(tmp_path, frames=1, size=size, depth=False)
    bars = cv2.resize(colours, size, interpolation=cv2.INTER_NEAREST)
    cv2.imwrite(str(frame_file(tmp_path, "Image", 1, ".png")), bars)
    page = open_report(with_movie(tmp_path))

    def bars_shown():
        shot = cv2.imdecode(np.frombuffer(page.locator("video").screenshot(), np.uint8), cv2.IMREAD_COLOR)
        seen = shot[len(shot) // 2, (np.arange(1, 10, 2) * shot.shape[1]) // 10]
        # A video that is loaded may not be drawn yet, and is then of one colour.
        return seen.tolist() if (seen != seen[0]).any() else None

    assert np.abs(until(bars_shown, "the movie's picture") - colours[0].astype(int)).max() <= 3


@pytest.mark.program
def test_odd_names_stay_text_and_a_clip_with_no_movie_plays_its_pngs(tmp_path, open_report):
    folder = write_room(tmp_path / MARKUP, depth=False, scene=f"</script>{MARKUP}")
    (folder / "preview.mp4").write_bytes(b"no movie")
    write_video(tmp_path / "synth", scene=None)
    edit_record(write_room(tmp_path / "torn", frames=1), frames=-1)
    page = open_report(tmp_path)
    wait_for_frame(page, "[2-6]")
    # While it plays, the image is often between two files and has no size.
    page.locator("#seek").fill("4")
    expect(still := page.locator("#screen img")).to_have_attribute("src", re.compile(r"_0004_0\.png$"))
    expect(still).to_have_js_property("naturalWidth", 80)
    assert page.inner_text("#name") == MARKUP
    assert f"</script>{MARKUP}" in page.inner_text("#facts")
    assert page.title() != "ran"
    page.click("#list >> text=torn")
    assert "damaged" in page.inner_text("#facts")
    page.click("#list >> text=synth")
    page.click("#play")
    wait_for_frame(page, 2)
    assert "no poses" in page.text_content("#path")


@pytest.mark.program
def test_the_page_opens_on_the_faults_and_marks_them_on_the_timeline(tmp_path, open_report):
    page = open_report(damaged_dataset(tmp_path))
    assert page.inner_text("#summary") == "3 videos · 14 frames"
    assert "3 of 4 videos: 2 bad frames, 4 missing frames, 1 missing video" in page.inner_text("#verdict")
    assert page.inner_text("#name") == "rooms/cut"
    page.click("#findings >> text=Frame 4")
    wait_for_frame(page, 4)
    assert "camview_1_0_0004_0.npz" in page.inner_text("#fault")
    strip, mark = (page.locator(name).last.bounding_box() for name in ("#marks", "#marks .bad"))
    assert (mark["x"] + mark["width"] / 2 - strip["x"]) / strip["width"] == pytest.approx(3 / 5, abs=0.02)
    for box in (page.locator("#order"), page.locator("#search")):
        assert box.bounding_box()["width"] > 250


@pytest.mark.program
def test_an_address_names_a_video_and_a_frame_and_keys_do_all_else(tmp_path, open_report):
    for name, cfl in (("a & b", 20), ("c", 90), ("d", 50)):
        folder = write_room(tmp_path / name, depth=False)
        for number in range(1, 7):
            edit(folder, number, CFL=cfl)
    page = open_report(tmp_path)
    page.goto(f"{page.url}#video=c&frame=4")
    page.reload()
    wait_for_frame(page, 4)
    assert page.inner_text("#name") == "c"
    page.keyboard.press("ArrowRight")
    wait_for_frame(page, 5)
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Shift+ArrowRight")
    wait_for_frame(page, 6)
    assert page.get_attribute("#link", "href") == "#video=a+%26+b&frame=6"
    page.select_option("#order", "focal -1")
    assert page.locator("#list b").all_inner_texts() == ["c", "d", "a & b"]
    page.locator(".bin[tabindex='0']").first.focus()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    assert page.locator("#list b").all_inner_texts() == ["d"]


@pytest.mark.program
def test_2000_videos_can_be_paged_searched_ordered_and_filtered(tmp_path, open_report):
    usual = write_room(tmp_path / "usual", frames=2, size=(16, 9), depth=False)
    for index in range(1999):
        shutil.copytree(usual, tmp_path / f"data/video_{index:04d}", copy_function=os.link)
    far = write_room(tmp_path / "data/video_far", frames=2, size=(16, 9), depth=False)
    edit(far, 1, focus_distance=900)
    page = open_report(tmp_path / "data")
    assert page.locator("body *:not(script)").count() < 1500
    page.click("#next")
    assert page.inner_text("#page") == "51 to 100 of 2,000 videos"
    page.select_option("#order", "focus -1")
    assert page.locator("#list b").first.inner_text() == "video_far"
    page.locator("#spread figure", has_text="Focus distance").locator(".bin").first.click()
    assert page.inner_text("#page") == "1 to 50 of 1,999 videos"
    page.fill("#search", "_1234")
    page.click("#list button")
    assert page.inner_text("#name") == "video_1234"
