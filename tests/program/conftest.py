"""A real Blender program, named by INFLUX_BLENDER, with the built extension in a user folder of its own."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
SCREEN = (1600, 1250)


@dataclass(frozen=True)
class Program:
    executable: str
    user_folder: Path

    @property
    def environment(self):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        return {**inherited, "BLENDER_USER_RESOURCES": str(self.user_folder), "PYTHONNOUSERSITE": "1"}

    def run(self, *arguments, check=True, cwd=None, timeout_s=300):
        """Run Blender to its end. The result has `returncode`, `stdout` and `stderr`."""
        result = subprocess.run(
            [self.executable, *map(str, arguments)],
            env=self.environment,
            cwd=cwd or self.user_folder,
            capture_output=True,
            text=True,
            timeout=timeout_s,
        )
        assert not (check and result.returncode), result.stdout + result.stderr
        return result

    def python(self, code, *before, **options):
        """Run code in the background, after arguments such as a .blend. An exception fails the test."""
        return self.run("-b", *before, "--python-exit-code", "1", "--python-expr", code, **options)

    @contextmanager
    def window(self, display, *arguments, log):
        """Blender in a window that fills the display, until the block ends. It prints to the file `log`."""
        command = [self.executable, "--window-geometry", 0, 0, *SCREEN, *arguments]
        with Path(log).open("w") as output:
            process = subprocess.Popen(
                list(map(str, command)),
                env={**self.environment, "DISPLAY": display, "PYTHONUNBUFFERED": "1"},
                cwd=self.user_folder,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        try:
            yield process
        finally:
            # Its group holds the renders that it started, too.
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


@pytest.fixture(scope="session")
def extension_zip(tmp_path_factory):
    """Without the solver's wheels, which every install would unpack."""
    return built(tmp_path_factory.mktemp("dist"), "--no-solver")


def built(folder, *options):
    subprocess.run([sys.executable, CHECKOUT / "build.py", *options, folder], check=True)
    (path,) = folder.glob("*.zip")
    return path


@pytest.fixture
def bare_program(tmp_path_factory):
    """The program with no add-on."""
    if not (executable := os.environ.get("INFLUX_BLENDER")):
        pytest.skip("INFLUX_BLENDER names no Blender program; .ci/debian-blender makes one")
    return Program(str(Path(executable).absolute()), tmp_path_factory.mktemp("user"))


@pytest.fixture
def program(bare_program, extension_zip, tmp_path_factory):
    """The program with the extension installed and enabled, as `bl_ext.user_default.influx_rig`."""
    installed = Program(bare_program.executable, tmp_path_factory.mktemp("user"))
    result = installed.run("-c", "extension", "install-file", "-r", "user_default", "-e", extension_zip)
    assert "Traceback" not in result.stdout + result.stderr, result.stdout + result.stderr
    return installed


@pytest.fixture
def display():
    """The name of a virtual screen of its own, such as `:1`."""
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "{}x{}x24".format(*SCREEN)]
    # A reset, when its last client leaves, would drop the next one. A key whose release comes late would repeat.
    command += ["-noreset", "-r"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()
