"""What Windows does differently. CI also runs this file on a Windows Python, so it needs no Blender."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from influx_addon.batch.processes import WorkerCrashed, WorkerPool
from influx_addon.errors import InfluxError
from influx_addon.io.locking import FolderInUse, locked
from influx_addon.preset.bundled import bundled_presets
from influx_addon.preset.files import as_overrides, load_preset
from influx_addon.shell_quoting import join_for

CHECKOUT = Path(__file__).parents[1]
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(CHECKOUT)}
on_windows = pytest.mark.skipif(os.name != "nt", reason="it needs a Windows Python; .ci/wine makes one")

# Elsewhere, streams that fail as Windows' do once their descriptor leads to another file.
CONSOLE = """
import io, os, sys

class Console(io.FileIO):
    def write(self, data):
        if not os.path.samestat(os.fstat(self.fileno()), self.own):
            raise OSError("The handle is invalid")
        return super().write(data)

def console(number):
    if os.name == "nt":
        os.dup2(os.open("CONOUT$", os.O_RDWR), number)
        stream = open(number, "w", 1, closefd=False)
        assert type(stream.buffer.raw).__name__ == "_WindowsConsoleIO"
        return stream
    raw = Console(number, "w", closefd=False)
    raw.own = os.fstat(number)
    return io.TextIOWrapper(io.BufferedWriter(raw), "utf-8", line_buffering=True)

sys.stdout, sys.stderr = console(1), console(2)
"""


def python(code, **options):
    return subprocess.run(
        [sys.executable, "-c", code], capture_output=True, timeout=120, env=ENVIRONMENT, **options
    )


def test_blender_may_print_while_the_command_has_a_console():
    code = """
from influx_addon.cli.terminal import quiet_blender
with quiet_blender() as progress:
    print("chatter \\u03b1")
    print("a warning", file=sys.stderr)
    progress.note("progress")
print("afterwards")
"""
    result = python(CONSOLE + code, creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0))
    assert result.returncode == 0
    if os.name != "nt":
        assert (result.stdout, result.stderr) == (b"afterwards\n", b"progress\n")


def test_output_into_a_pipe_loses_nothing_to_the_code_page():
    def command(*words):
        return subprocess.run(
            [sys.executable, "-m", "influx_addon", *words],
            capture_output=True,
            env={**ENVIRONMENT, "PYTHONIOENCODING": "cp1252"},
        )

    settings = command("presets", "--settings")
    assert settings.returncode == 0
    assert "α" in settings.stdout.decode()
    assert "レンズ.yaml" in command("presets", "レンズ.yaml").stderr.decode()


class _Evaluated:
    """A task that needs no module of the tests in the worker."""

    def __init__(self, source):
        self.source = source

    def __reduce__(self):
        return eval, (self.source, {})


def in_worker(expression, log):
    with WorkerPool() as workers:
        return workers.call(_Evaluated(f"lambda progress: {expression}"), {}, print, log)


def test_a_library_that_a_worker_loads_may_use_standard_input(tmp_path):
    watched = "__import__('stat').S_ISFIFO(__import__('os').fstat(0).st_mode)"
    assert in_worker(f"[{watched}, __import__('numpy').ones(3).sum()]", tmp_path / "log") == [False, 3]


def test_a_worker_ends_when_its_parent_lets_go():
    code = """
import threading
from influx_addon.interrupts import exit_with_parent
exit_with_parent(lambda: print("last words", flush=True))
threading.Event().wait()
"""
    result = python(code, input=b"")
    assert (result.returncode, result.stdout.strip()) == (1, b"last words")


def test_a_worker_that_dies_before_it_reads_its_task_is_a_crash(tmp_path):
    with WorkerPool() as workers, pytest.raises(WorkerCrashed):
        workers.call(bytes(2**21), {"PYTHONHOME": str(tmp_path)}, print, tmp_path / "log")


@on_windows
def test_a_crash_is_named_by_its_exception_code(tmp_path):
    with pytest.raises(WorkerCrashed, match="crashed with exception 0xC0000005"):
        in_worker("__import__('os')._exit(0xC0000005 - 2**32)", tmp_path / "log")


def test_ctrl_c_reaches_the_command_and_not_its_worker(tmp_path):
    code = """
import os, pathlib, signal, sys, threading
from influx_addon.batch.processes import WorkerPool

class Task:
    def __reduce__(self):
        wait = f"[time.sleep(0.01) for _ in iter(lambda: os.path.exists('pressed'), True)]"
        return eval, (f"lambda progress, os=__import__('os'), time=__import__('time'): "
                      f"[progress.note(''), {wait}, time.sleep(0.3), 'survived'][-1]", {})

def press(*_):
    if os.name == "nt":
        os.kill(0, signal.CTRL_C_EVENT)
    else:
        os.killpg(0, signal.SIGINT)

if os.name == "nt":
    __import__("ctypes").windll.kernel32.SetConsoleCtrlHandler(None, False)
signal.signal(signal.SIGINT, lambda *_: pathlib.Path("pressed").touch())
with WorkerPool() as workers:
    call = threading.Thread(target=lambda: print(workers.call(Task(), {}, press, pathlib.Path("log"))))
    call.start()
    while call.is_alive():
        call.join(0.01)
"""
    own_console = getattr(subprocess, "CREATE_NO_WINDOW", 0)
    result = python(code, cwd=tmp_path, start_new_session=True, creationflags=own_console)
    assert result.stdout.strip() == b"survived", result.stderr


def test_a_folder_has_one_writer_at_a_time(tmp_path):
    with locked(tmp_path), pytest.raises(FolderInUse), locked(tmp_path):
        pass
    with locked(tmp_path):
        pass
    assert not list(tmp_path.iterdir())


WORDS = [
    r"C:\My Films\R&D (new)\Zoë's ‘take’ $HOME `n;#1.blend",
    "--set",
    "path.box=[[0, 0, 0], [1, 2.5, 3]]",
    "lens.distortion={k1: -0.1}",
    "a|b>c^d,@e",
    r"D:\%PATH%\100%",
]


def echo_command(folder):
    (script := folder / "echo it.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    return [sys.executable, str(script), *WORDS]


def test_windows_lines_are_quoted_by_each_shells_rules():
    words = [r"C:\Program Files\blender.exe", "render", r"D:\Zoë's $a\%b%.blend", "--set", "k=[1, 2]"]
    assert join_for("PowerShell", words) == (
        r"& 'C:\Program Files\blender.exe' render 'D:\Zoë''s $a\%b%.blend' --set 'k=[1, 2]'"
    )
    assert join_for("cmd", words) == (
        r'''"C:\Program Files\blender.exe" render "D:\Zoë's $a\\"%"b"%".blend" --set "k=[1, 2]"'''
    )


@pytest.mark.parametrize("shell", ["PowerShell", "cmd"])
@pytest.mark.parametrize("word", ['a" & calc & "', "a\ncalc", "a" * 40000], ids=["quote", "break", "long"])
def test_text_that_a_shell_would_cut_is_refused(shell, word):
    with pytest.raises(InfluxError, match="--preset"):
        join_for(shell, ["influx-rig", word])


@pytest.mark.parametrize("name", bundled_presets())
def test_every_bundled_preset_can_be_copied_for_cmd(name):
    overrides = as_overrides(load_preset(name))
    line = join_for("cmd", ["influx-rig", *overrides])
    assert all(override in line for override in overrides)


@pytest.mark.skipif(not shutil.which("pwsh"), reason="it needs PowerShell")
def test_powershell_hands_on_the_words(tmp_path):
    line = join_for("PowerShell", echo_command(tmp_path))
    assert json.loads(subprocess.check_output(["pwsh", "-NoProfile", "-Command", line])) == WORDS


@on_windows
def test_cmd_hands_on_the_words(tmp_path):
    line = join_for("cmd", echo_command(tmp_path))
    assert json.loads(subprocess.check_output(line, shell=True)) == WORDS
