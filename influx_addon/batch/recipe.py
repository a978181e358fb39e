"""A recipe: the YAML file that describes a whole dataset."""

import glob
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from ..blender.world_names import WORLDS
from ..dataset.catalog import SHARES, SPLITS, distorts
from ..errors import InfluxError
from ..motion.lens import draw_lens
from ..preset import files
from ..preset.bundled import bundled_files
from ..preset.kinds import Choice, Kind, Number
from ..preset.schema import SETTINGS, Preset
from .fields import Fields, Text

PAPER_PARTITIONS = ("indoors", "nature", "indoors_full", "nature_full")
MAX_VIDEOS = 200_000

_NAME = Text(pattern=r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", wanted="a name of letters, digits, _ and -")
_LINE = Text(pattern=r"[^\0\n]+", wanted="a name or a path")
# These go into a shell script.
_SLURM_WORD = Text(pattern=r"[A-Za-z0-9_.,:+|&-]+", wanted="one word, as sbatch takes it")
_PATH = Choice(options={"shared": "The same poses as the main video", "own": "Other draws in the same scene"})
_FIXED_BY_PATH = [key for key in SETTINGS if key.startswith(("path.", "scene.", "video.frames", "video.fps"))]


def _integer(low: int, high: int) -> Number:
    return Number(low=low, high=high, whole=True)


def _option(default: Any, kind: Kind) -> Any:
    return field(default=default, metadata={"kind": kind})


@dataclass(frozen=True)
class Slurm:
    """What each job of the array asks for."""

    partition: str | None = _option(None, _SLURM_WORD)
    account: str | None = _option(None, _SLURM_WORD)
    qos: str | None = _option(None, _SLURM_WORD)
    constraint: str | None = _option(None, _SLURM_WORD)
    gpus: int = _option(0, _integer(0, 64))
    cpus: int = _option(4, _integer(1, 1024))
    memory_gb: float = _option(16, Number(low=0.1, high=100_000, unit="GB"))
    hours: float = _option(4, Number(low=0.1, high=10_000, unit="h"))
    concurrency: int = _option(64, _integer(1, 100_000))
    array_limit: int = _option(1000, _integer(1, 4_000_000))


@dataclass(frozen=True)
class Version:
    """The main video of an entry, or one of its variants."""

    partition: str
    suffix: str
    preset: Preset
    shares_path: bool
    place: str


@dataclass(frozen=True)
class Source:
    name: str
    """A built-in world, or a file's path from the recipe. It is published, so an absolute path gives just its name."""
    scene: str
    """What `open_scene` takes."""

    @property
    def is_file(self) -> bool:
        return self.scene not in WORLDS


@dataclass(frozen=True)
class Group:
    """One entry under `videos`."""

    sources: tuple[Source, ...]
    count: int
    first: int | None
    versions: tuple[Version, ...]


@dataclass(frozen=True)
class Recipe:
    seed: int
    shares: tuple[int, ...]
    slurm: Slurm
    groups: tuple[Group, ...]


def load_recipe(name_or_path: str | Path, overrides: Sequence[str] = ()) -> Recipe:
    """A bundled recipe or a file. The `KEY=VALUE` overrides apply to every video."""
    path = _locate(str(name_or_path))
    known = ("format", "seed", "set", "splits", "slurm", "videos")
    top = Fields(files.read_yaml(path, "recipe"), path.name, "a recipe", known)
    files.check_format(top.value("format", _LINE, files.FORMAT), top.place_of("format"))
    entries = top.mappings("videos", ("partition", "scenes", "count", "first", "preset", "set", "variants"))
    if not entries:
        raise InfluxError(
            f"{path.name} names no videos. Add `videos: [{{partition: indoors, scenes: indoors}}]`."
        )
    reader = _GroupReader(path.absolute().parent, top.settings(), files.override_entries(overrides))
    groups = tuple(map(reader.group, entries))
    if sum(len(group.sources) * group.count * len(group.versions) for group in groups) > MAX_VIDEOS:
        raise InfluxError(f"{path.name} asks for more than {MAX_VIDEOS:,} videos. Split it in two.")
    return Recipe(top.value("seed", SETTINGS["video.seed"].kind, 0), _shares(top), _slurm(top), groups)


def _locate(name: str) -> Path:
    bundled = bundled_files("recipes")
    path = bundled.get(name.lower(), Path(name).expanduser())
    if not path.is_file():
        hint = files.suggestion(name, list(bundled)) or f" The bundled ones are {', '.join(bundled)}."
        raise InfluxError(f"{name} is neither a bundled recipe nor a file.{hint}")
    return path


def _shares(top: Fields) -> tuple[int, ...]:
    if "splits" not in top:
        return SHARES
    given = top.mapping("splits", SPLITS)
    shares = tuple(given.value(split, Number(low=0, high=100, unit="%", whole=True), 0) for split in SPLITS)
    if sum(shares) != 100:
        raise InfluxError(f"{given.place}: the splits are percentages, but they add up to {sum(shares)}")
    return shares


def _slurm(top: Fields) -> Slurm:
    if "slurm" not in top:
        return Slurm()
    given = top.mapping("slurm", [option.name for option in fields(Slurm)])
    return Slurm(*(given.value(each.name, each.metadata["kind"], each.default) for each in fields(Slurm)))


@dataclass(frozen=True)
class _GroupReader:
    folder: Path
    for_all: list[files.Entry]
    overrides: list[files.Entry]

    def group(self, entry: Fields) -> Group:
        for key in ("partition", "scenes"):
            if not entry.values(key, _LINE):
                raise InfluxError(f"{entry.place}: an entry of videos needs {key}")
        variants = entry.mappings("variants", ("name", "partition", "preset", "set", "path"))
        main = self._version([entry])
        versions = [main, *(self._version([entry, variant]) for variant in variants)]
        for variant in versions[1:]:
            if variant.shares_path:
                _check_sharing(main, variant)
        place = entry.place_of("scenes")
        return Group(
            tuple(source for name in entry.values("scenes", _LINE) for source in self._sources(name, place)),
            entry.value("count", _integer(1, MAX_VIDEOS), 1),
            entry.value("first", _integer(0, 999_999)),
            tuple(versions),
        )

    def _version(self, chain: Sequence[Fields]) -> Version:
        """`chain` is an entry, followed by the variant if this is one. The later one's keys win."""

        def setter(key: str) -> Fields:
            return chain[-1] if key in chain[-1] else chain[0]

        own, name = chain[-1], setter("preset").value("preset", _LINE, files.DEFAULT)
        changes = [self.for_all, *(link.settings() for link in chain), self.overrides]
        for key, _, place in (entry for layer in changes for entry in layer):
            if key == "video.seed":
                raise InfluxError(f"{place}: each video gets a seed of its own. Set the recipe's seed.")
        changes[:-1] = [[files.beside(self.folder, entry) for entry in layer] for layer in changes[:-1]]
        base = files.preset_layers(name, self.folder, f"{setter('preset').place_of('preset')}: ")
        preset = files.build_preset([*base, *changes])
        partition = setter("partition").value("partition", _NAME)
        if partition.lower() in PAPER_PARTITIONS and distorts(files.as_data(preset)):
            raise InfluxError(f"{own.place}: {distortion_refusal(partition)}")
        if preset.lens.animation == "random":
            try:
                draw_lens(preset)
            except InfluxError as error:
                raise InfluxError(f"{own.place}: {error}") from error
        suffix = f"_{own.value('name', _NAME)}" if "name" in own else ""
        return Version(partition, suffix, preset, own.value("path", _PATH, "shared") == "shared", own.place)

    def _sources(self, name: str, place: str) -> list[Source]:
        if name.lower() in WORLDS:
            return [Source(name.lower(), name.lower())]
        pattern = Path(name.replace("\\", "/")).expanduser()
        # A file that is missing fails alone later, like any other bad scene.
        matches = [pattern]
        if glob.has_magic(name) and not (self.folder / pattern).is_file():
            found = map(Path, glob.iglob(str(pattern), root_dir=self.folder, recursive=True))  # noqa: PTH207
            matches = sorted((path for path in found if (self.folder / path).is_file()), key=Path.as_posix)
            if not matches:
                raise InfluxError(f"{place}: no file matches {name} in {self.folder}")
        elif not pattern.suffix:
            hint = files.suggestion(name, WORLDS)
            raise InfluxError(f"{place}: {name} is neither a file nor {' or '.join(WORLDS)}.{hint}")
        return [
            Source(path.name if path.is_absolute() else path.as_posix(), str(self.folder / path))
            for path in matches
        ]


def distortion_refusal(partition: str) -> str:
    return (
        f"the lens distorts, but InFlux++'s reader takes all of {partition} as undistorted. "
        f"Choose another partition, such as {partition}_distorted."
    )


def _check_sharing(main: Version, variant: Version) -> None:
    for key in _FIXED_BY_PATH:
        if SETTINGS[key].of(main.preset) != SETTINGS[key].of(variant.preset):
            raise InfluxError(
                f"{variant.place}: this variant shares a path, so its {key} must be the main video's. "
                "Make them equal, or give it `path: own`."
            )
    kept = "keep" in (main.preset.lens.animation, variant.preset.lens.animation)
    if kept and main.preset.path.style != "keep":
        raise InfluxError(
            f"{variant.place}: a planned path can be shared only with lens.animation random. Give it `path: own`."
        )
