import shutil
import subprocess

import cv2
import numpy as np
import pytest

from influx_addon.calibration.boards.aprilgrid import AprilGrid
from influx_addon.calibration.boards.corner_detection import find_tags
from influx_addon.calibration.boards.printing import write_pdf, write_png


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="Poppler's pdftoppm is not installed")
@pytest.mark.parametrize(("page_mm", "printed_mm"), [((210, 297), (297, 210)), (None, (190, 158))])
def test_a_printed_board_has_its_stated_size_and_kalibrs_order(tmp_path, page_mm, printed_mm):
    write_pdf(AprilGrid(5, 4), tmp_path / "board.pdf", 24.4, page_mm)
    command = ["pdftoppm", "-r", "127", "-gray", tmp_path / "board.pdf"]
    result = subprocess.run(command, capture_output=True, check=True, timeout=60)
    page = cv2.imdecode(np.frombuffer(result.stdout, np.uint8), cv2.IMREAD_GRAYSCALE)
    assert not result.stderr
    assert np.array(page.shape[::-1]) / 5 == pytest.approx(printed_mm, abs=0.5)
    corners_mm = find_tags(page).pixels / 5
    from_first = corners_mm - corners_mm[0, 3]
    assert from_first[0] == pytest.approx(np.array([[0, -1], [1, -1], [1, 0], [0, 0]]) * 24.4, abs=0.25)
    assert from_first[[4, 19], 3] == pytest.approx(np.array([[4, 0], [4, -3]]) * 1.3 * 24.4, abs=0.25)


def test_a_screen_board_has_whole_pixel_bits_at_the_nearest_size(tmp_path):
    assert write_png(AprilGrid(5, 4), tmp_path / "board.png", 21, (800, 600), 0.25) == 80
    screen = cv2.imread(str(tmp_path / "board.png"), cv2.IMREAD_GRAYSCALE)
    assert (screen.shape, set(np.unique(screen))) == ((600, 800), {0, 255})
    assert cv2.boundingRect(255 - screen) == (128, 80, 5 * 80 + 6 * 24, 4 * 80 + 5 * 24)


def test_our_board_is_bit_for_bit_the_one_in_a_real_photo(shared_data):
    photo = cv2.imread(str(shared_data / "boards" / "aprilgrid" / "000.jpg"), cv2.IMREAD_GRAYSCALE)
    # The outer corners of the four outermost tags in this upright photo, and in the bits.
    seen = find_tags(photo).pixels[[30, 35, 5, 0], [0, 1, 2, 3]]
    assert (np.sign(seen - seen.mean(axis=0)) == [[-1, -1], [1, -1], [1, 1], [-1, 1]]).all()
    to_bits = cv2.findHomography(seen, np.array([[6, 6], [81, 6], [81, 81], [6, 81]]) - 0.5)[0]
    black = cv2.warpPerspective(photo, to_bits, (87, 87)) < 110
    assert (black == AprilGrid(6, 6).bits())[1:-1, 1:-1].all()
