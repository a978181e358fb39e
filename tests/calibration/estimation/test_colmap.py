import subprocess
import sys
from pathlib import Path

CODE = """
import sys
sys.modules["pycolmap"] = None
import influx_addon.cli.commands.board, influx_addon.multicam.check, influx_addon.scoring.scores
from influx_addon.cli.main import main
sys.exit(main(["estimate", "photos"]))
"""


def test_without_pycolmap_estimate_says_so_in_one_line_and_the_rest_loads():
    done = subprocess.run(
        [sys.executable, "-c", CODE], cwd=Path(__file__).parents[3], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "estimate needs pycolmap" in done.stderr
