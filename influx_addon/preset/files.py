"""Presets as YAML: reading with `extends` and `--set`, and writing."""

import difflib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from ..errors import InfluxError
from .bundled import bundled_presets
from .kinds import RealLens, names_lut
from .relations import check, implied_by, named_coefficients
from .schema import SETTINGS, Preset

FORMAT = 1
DEFAULT = "influx-synth"
MAX_BYTES = 1_000_000
MAX_NESTING = 16
MAX_EXTENDS = 32
_DISTORTION = "lens.distortion"
_SECTIONS = {key.split(".")[0] for key in SETTINGS}

Entry = tuple[str, Any, str]
"""A dotted key, its value as typed, and the place where it was typed."""


class BundledLayer(list[Entry]):
    """Entries that come with the product, and are not the user's."""


def load_preset(name_or_path: str | Path = DEFAULT, overrides: Sequence[str] = ()) -> Preset:
    """A bundled preset or a file, with `KEY=VALUE` overrides on top."""
    return build_preset([*preset_layers(str(name_or_path)), override_entries(overrides)])


def preset_layers(name: str, folder: Path = Path(), place: str = "") -> list[list[Entry]]:
    """The entries of a bundled preset, or of a file relative to `folder`, and of all that it extends."""
    return _layers(_locate(name, folder, place), ())


def override_entries(overrides: Sequence[str]) -> list[Entry]:
    return [entry for override in overrides for entry in _override(override)]


def build_preset(layers: Sequence[Sequence[Entry]]) -> Preset:
    """The checked preset that results from setting each layer's entries in turn."""
    values: dict[str, Any] = {}
    places: dict[str, str] = {}
    chosen: set[str] = set()
    for layer in layers:
        given = {key: _parse(key, value, place) for key, value, place in layer if key != _DISTORTION}
        model = (values | given).get("lens.model")
        given |= {
            key: _parse(key, named_coefficients(value, model), place)
            for key, value, place in layer
            if key == _DISTORTION
        }
        if isinstance(profile := given.get("lens.profile"), RealLens):
            values |= implied_by(profile)
        values |= given
        if isinstance(layer, BundledLayer):
            chosen -= given.keys()
        else:
            # A saved preset lists every setting, most of them at their defaults.
            chosen |= {
                key for key, _, place in layer if place == "--set" or given[key] != SETTINGS[key].default
            }
        places = {key: place for key, place in places.items() if key not in given}
        places |= {key: place for key, _, place in layer}
    return check(replace(Preset().changed(values), chosen=frozenset(chosen)), places)


def as_data(preset: Preset) -> dict[str, Any]:
    """Every setting as plain data, in the form of a preset file that extends nothing."""
    data: dict[str, Any] = {"format": FORMAT}
    for key, setting in SETTINGS.items():
        section, name = key.split(".")
        data.setdefault(section, {})[name] = setting.kind.dump(setting.of(preset))
    return data


def as_yaml(preset: Preset) -> str:
    return yaml.safe_dump(as_data(preset), sort_keys=False, default_flow_style=None, allow_unicode=True)


def as_overrides(preset: Preset) -> list[str]:
    """The `KEY=VALUE` texts that turn the default preset into this one."""
    base = Preset()
    if isinstance(preset.lens.profile, RealLens):
        base = base.changed(implied_by(preset.lens.profile))
    return [
        f"{key}={one_line(setting.kind.dump(setting.of(preset)))}"
        for key, setting in SETTINGS.items()
        if setting.of(preset) != setting.of(base)
    ]


def one_line(data: Any) -> str:
    """Plain data as one line of YAML."""
    return yaml.safe_dump(
        [data], default_flow_style=True, width=1e9, sort_keys=False, allow_unicode=True
    ).strip()[1:-1]


def suggestion(word: str, known: Sequence[str]) -> str:
    same_name = [key for key in known if key.split(".")[-1] == word.split(".")[-1]]
    close = same_name or difflib.get_close_matches(word, known, n=1)
    return f" Did you mean {' or '.join(close)}?" if close else ""


def _locate(name: str, folder: Path, place: str) -> Path:
    bundled = bundled_presets()
    if name.lower() in bundled:
        return bundled[name.lower()]
    path = folder / Path(name.replace("\\", "/")).expanduser()
    if not path.is_file():
        hint = suggestion(name, list(bundled)) or " `influx-rig presets` lists the bundled ones."
        raise InfluxError(f"{place}{name} is neither a bundled preset nor a file.{hint}")
    return path


def _layers(path: Path, children: tuple[Path, ...]) -> list[list[Entry]]:
    """The entries of a file and of all that it extends, base first."""
    chain = (*children, path.resolve())
    if chain[-1] in children:
        raise InfluxError(f"Presets extend each other in a loop: {' → '.join(link.name for link in chain)}")
    if len(chain) > MAX_EXTENDS:
        raise InfluxError(f"{chain[0].name} extends through more than {MAX_EXTENDS} presets")
    root = read_yaml(path, "preset")
    if not isinstance(root, yaml.MappingNode):
        raise InfluxError(
            f"{path.name} holds no settings. A preset has lines such as `video: {{frames: 48}}`."
        )
    layers: list[list[Entry]] = []
    own = settings_in(root, path.name)
    check_format(*own.pop("format", ("", FORMAT, ""))[1:])
    if "extends" in own:
        _, base, place = own.pop("extends")
        layers = _layers(_locate(str(base), path.parent, f"{place}: "), chain)
    entries = [beside(path.parent, entry) for entry in own.values()]
    return [*layers, BundledLayer(entries) if path in bundled_presets().values() else entries]


def beside(folder: Path, entry: Entry) -> Entry:
    """An entry of a file in `folder`, with a LUT that it names taken as relative to that folder."""
    key, value, place = entry
    if key == "lens.profile" and names_lut(value):
        value = str(folder / Path(value.strip().replace("\\", "/")).expanduser())
    return key, value, place


def read_yaml(path: Path, what: str) -> yaml.Node | None:
    if path.stat().st_size > MAX_BYTES:
        raise InfluxError(f"{path.name} is over {MAX_BYTES:,} bytes, which is too large for a {what}")
    return _compose(path.read_bytes(), path.name)


def settings_in(node: yaml.MappingNode, file_name: str) -> dict[str, Entry]:
    """A mapping's entries by their dotted keys."""
    own: dict[str, Entry] = {}
    for key, value, place in _entries(node, "", file_name):
        if key in own:
            raise InfluxError(f"{place}: {key} is set twice")
        own[key] = key, value, place
    return own


def check_format(version: Any, place: str) -> None:
    if str(version) not in (f"{FORMAT}", f"{FORMAT}.0"):
        raise InfluxError(f"{place}: format is {version}, but this InFlux Rig reads format {FORMAT}")


def place_of(node: yaml.Node, file_name: str) -> str:
    return f"{file_name}, line {node.start_mark.line + 1}"


def _compose(source: bytes | str, name: str) -> yaml.Node | None:
    """YAML as nodes of plain text. Kinds do the parsing, since PyYAML reads 1e-3 as text and 010 as 8."""
    try:
        depth = 0
        for event in yaml.parse(source, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_NESTING:
                raise InfluxError(f"{name} is nested more than {MAX_NESTING} levels deep")
            if isinstance(event, yaml.AliasEvent):
                raise InfluxError(f"{name} uses the alias *{event.anchor}. Write the value out.")
        return yaml.compose(source, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InfluxError(f"{name}{line}: not valid YAML ({error.problem})") from error
    except yaml.YAMLError as error:
        raise InfluxError(f"{name} is not UTF-8 text. Save it as UTF-8.") from error


def plain(node: yaml.Node | None) -> Any:
    if isinstance(node, yaml.MappingNode):
        return {str(plain(key)).lower(): plain(value) for key, value in node.value}
    if isinstance(node, yaml.SequenceNode):
        return [plain(item) for item in node.value]
    return node.value if node else ""


def _entries(node: yaml.MappingNode, prefix: str, file_name: str) -> Iterator[Entry]:
    for key_node, value in node.value:
        key = prefix + str(plain(key_node)).strip().lower()
        if key in _SECTIONS and isinstance(value, yaml.MappingNode):
            yield from _entries(value, f"{key}.", file_name)
        elif key not in _SECTIONS or plain(value) != "":
            yield key, plain(value), place_of(key_node, file_name)


def _override(text: str) -> list[Entry]:
    key, equals, typed = text.partition("=")
    if not equals:
        raise InfluxError(f"--set takes KEY=VALUE, such as video.frames=48, not {text!r}")
    key = key.strip().lower()
    value = plain(_compose(typed, f"--set {key}"))
    if key in _SECTIONS and isinstance(value, dict):
        return [(f"{key}.{name}", item, "--set") for name, item in value.items()]
    return [(key, value, "--set")]


def _parse(key: str, value: Any, place: str) -> Any:
    if key in _SECTIONS:
        example = next(known for known in SETTINGS if known.startswith(f"{key}."))
        raise InfluxError(f"{place}: {key} is a section, which holds settings such as {example}")
    if key not in SETTINGS:
        known = list(SETTINGS) if "." in key else [*SETTINGS, *_SECTIONS, "extends", "format"]
        raise InfluxError(f"{place}: there is no setting {key}.{suggestion(key, known)}")
    try:
        return SETTINGS[key].kind.parse(value)
    except ValueError as error:
        raise InfluxError(f"{place}: {key} {error}") from error
    except InfluxError as error:
        raise InfluxError(f"{place}: {error}") from error
