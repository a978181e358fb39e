"""The manual's links lead somewhere, and its commands are ones that the program takes."""

import re
import shlex
from pathlib import Path

import pytest

from influx_addon.cli.main import _parser
from influx_addon.preset.files import load_preset

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("benchmarks/*.md"), *ROOT.glob("docs/**/*.md")])
CODE_BLOCK = re.compile(r"^ *```.*?\n(.*?)^ *```", re.MULTILINE | re.DOTALL)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


def prose(page):
    return CODE_BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each relative link."""
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / name).resolve() if name else page, anchor


def commands(page):
    """The arguments of each `influx-rig` command in the page's code blocks."""
    code = "\n".join(CODE_BLOCK.findall(page.read_text(encoding="utf-8"))).replace("\\\n", " ")
    for line in re.findall(
        r"(?:^|&& |\\)(?:influx-rig|blender -c influx_rig) ([^&>\n]*)", code, re.MULTILINE
    ):
        yield shlex.split(line, comments=True)


@each_page
def test_every_relative_link_and_anchor_resolves(page):
    assert not [
        f"{target}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]


def test_the_readme_links_to_every_page():
    linked = {target for target, _ in links(ROOT / "README.md")}
    assert {page.resolve() for page in ROOT.glob("docs/**/*.md")} <= linked


def test_every_command_parses_and_its_settings_exist():
    found = [command for page in PAGES for command in commands(page)]
    assert len(found) > 40
    parser = _parser("influx-rig")
    for command in found:
        settings = getattr(parser.parse_args(command), "overrides", [])
        # A file that an example names is the reader's own.
        load_preset("influx-synth", [setting for setting in settings if not setting.endswith(".json")])
