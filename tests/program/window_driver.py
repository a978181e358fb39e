"""A hand on Blender's real window: the pointer, the keyboard, screenshots, and questions to `window_agent.py`."""

import json
import os
import subprocess
from contextlib import contextmanager
from itertools import product
from pathlib import Path

from watching import until

ROW_PX = 16
PREFERENCES = """
import bpy
view = bpy.context.preferences.view
view.show_splash, view.show_tooltips, view.smooth_view = False, False, 0
view.filebrowser_display_type = "SCREEN"
bpy.context.preferences.system.viewport_aa = "OFF"
bpy.ops.wm.save_userpref()
"""


class Window:
    def __init__(self, display, folder, process=None):
        self.display, self.folder, self.process = display, folder, process
        self._last_y = None

    def ask(self, code):
        """Run lines of Python in Blender, and return the value of the last."""
        (self.folder / "typing").write_text(code.strip())
        (self.folder / "typing").replace(self.folder / "question")
        answer = self.folder / "answer"
        until(lambda: answer.exists() or (self.process and self.process.poll() is not None), code)
        assert answer.exists(), f"Blender ended:\n{self.log()}"
        reply = json.loads(answer.read_text())
        answer.unlink()
        assert "error" not in reply, reply["error"]
        return reply["value"]

    def until(self, code):
        return until(lambda: self.ask(code), code)

    def log(self):
        return (self.folder / "log").read_text()

    def until_reported(self, text):
        until(lambda: text in self.log(), f"the report {text!r}")
        self.settle()

    def until_written(self, path):
        until(path.exists, path.name)
        self.settle()
        return path

    def settle(self):
        """Each answer takes a turn of Blender's main loop: one for the event, one to draw, one to spare."""
        for _ in range(3):
            self.ask("None")

    def xdotool(self, *words):
        subprocess.run(["xdotool", *map(str, words)], env={**os.environ, "DISPLAY": self.display}, check=True)
        self.settle()

    def press(self, keys):
        self.xdotool("key", keys)

    def bounds(self, region):
        """Left, top, width and height on the screen of a region, given as code."""
        return self.ask(f"r = {region}\nr.x, window().height - r.y - r.height, r.width, r.height")

    def point_at_view(self):
        left, top, width, height = self.bounds("region('WINDOW')")
        self.xdotool("mousemove", left + width // 3, top + height // 2)

    def point_at_camera_centre(self):
        """In a camera view that has not been panned."""
        left, top, width, height = self.bounds("region('WINDOW')")
        self.xdotool("mousemove", left + width // 2, top + height // 2)

    def browse(self, path):
        """Choose a file, or a folder that exists, in the file browser that a button has opened."""
        self.until("'FILE_BROWSER' in [area.type for area in window().screen.areas]")
        params = "area('FILE_BROWSER').spaces.active.params"
        self.ask(f"{params}.directory = {bytes(path if path.is_dir() else path.parent)!r}\nNone")
        if not path.is_dir():
            self.ask(f"{params}.filename = {path.name!r}\nNone")
        self.settle()
        self.press("Return")
        self.until("'FILE_BROWSER' not in [area.type for area in window().screen.areas]")

    def open_sidebar(self):
        self.point_at_view()
        self.press("n")
        self.until("region().width > 100 and region().active_panel_category != 'UNSUPPORTED'")
        self.ask("region().active_panel_category = 'InFlux'\nregion().tag_redraw()")
        self.settle()

    def find(self, call):
        """Move the pointer over the sidebar until it is on the button whose Python call starts with `call`."""
        # The sidebar slides in and is redrawn on timers, so the button may come after the pointer has passed.
        return until(lambda: self._search(call), f"a button for {call} in the sidebar")

    def _search(self, call):
        left, top, width, height = self.bounds("region()")
        places = product(range(top + ROW_PX, top + height, ROW_PX), (left + width // 4, left + width - 50))
        # The next button is mostly close below the last.
        places = sorted(places, key=lambda place: abs(place[0] - (self._last_y or top + 160) - 12))
        # After a dialog or the browser, Blender may miss the pointer's first move.
        for y, x in (*places[:4], *places):
            self.xdotool("mousemove", x, y)
            if self.ask("hovered()").startswith(f"bpy.ops.{call}"):
                self._last_y = y
                return x, y
        return None

    def click(self, call, near_y=None):
        """The search for the button starts at the screen's row `near_y`, which only saves time."""
        self._last_y = near_y - 12 if near_y else self._last_y
        self.find(call)
        self.xdotool("click", 1)

    def screenshot(self, name):
        self.settle()
        dump = subprocess.run(["xwd", "-root", "-display", self.display], capture_output=True, check=True)
        subprocess.run(["convert", "xwd:-", self.folder / f"{name}.png"], input=dump.stdout, check=True)
        return self.folder / f"{name}.png"


@contextmanager
def opened(program, display, blend, folder):
    """The program's window on a file, or with None on Blender's default one."""
    program.python(PREFERENCES)
    agent = Path(__file__).with_name("window_agent.py")
    arguments = [*filter(None, [blend]), "--python", agent, "--", folder]
    with program.window(display, *arguments, log=folder / "log") as process:
        window = Window(display, folder, process)
        window.settle()
        yield window
