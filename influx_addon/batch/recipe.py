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
    files: tuple[Path, ...]
    """Its own, and those that it extends."""


def load_recipe(name_or_path: str | Path, overrides: Sequence[str] = ()) -> Recipe:
    """A bundled recipe or a file. The `KEY=VALUE` overrides apply to every video."""
    chain = _chain(_locate(str(name_or_path)), ())
    tops, name = list(chain.values()), list(chain)[-1].name
    index = max((index for index, top in enumerate(tops) if "videos" in top), default=0)
    entries = tops[index].mappings(
        "videos", ("partition", "scenes", "count", "first", "preset", "set", "variants")
    )
    if not entries:
        raise InfluxError(f"{name} names no videos. Add `videos: [{{partition: indoors, scenes: indoors}}]`.")
    layers = [[files.beside(path.parent, entry) for entry in top.settings()] for path, top in chain.items()]
    # A recipe's settings also win over those of the entries that it inherits.
    later = [*layers[index + 1 :], files.override_entries(overrides)]
    groups = tuple(map(_GroupReader(list(chain)[index].parent, layers[: index + 1], later).group, entries))
    if sum(len(group.sources) * group.count * len(group.versions) for group in groups) > MAX_VIDEOS:
        raise InfluxError(f"{name} asks for more than {MAX_VIDEOS:,} videos. Split it in two.")
    seed = _last_with("seed", tops).value("seed", SETTINGS["video.seed"].kind, 0)
    return Recipe(seed, _shares(_last_with("splits", tops)), _slurm(tops), groups, tuple(chain))


def _chain(path: Path, children: tuple[Path, ...]) -> dict[Path, Fields]:
    """A recipe and all that it extends, base first."""
    if path.resolve() in children or len(children) > files.MAX_EXTENDS:
        raise InfluxError(
            f"{children[0].name} extends in a loop, or through over {files.MAX_EXTENDS} recipes"
        )
    known = ("format", "extends", "seed", "set", "splits", "slurm", "videos")
    top = Fields(files.read_yaml(path, "recipe"), path.name, "a recipe", known)
    files.check_format(top.value("format", _LINE, files.FORMAT), top.place_of("format"))
    if "extends" not in top:
        return {path.absolute(): top}
    base = _locate(top.value("extends", _LINE), path.parent, f"{top.place_of('extends')}: ")
    return _chain(base, (*children, path.resolve())) | {path.absolute(): top}


def _last_with(key: str, mappings: Sequence[Fields]) -> Fields:
    return next((each for each in reversed(mappings) if key in each), mappings[0])


def _locate(name: str, folder: Path = Path(), place: str = "") -> Path:
    bundled = bundled_files("recipes")
    path = bundled.get(name.lower(), folder / Path(name).expanduser())
    if not path.is_file():
        hint = files.suggestion(name, list(bundled)) or f" The bundled ones are {', '.join(bundled)}."
        raise InfluxError(f"{place}{name} is neither a bundled recipe nor a file.{hint}")
    return path


def _shares(top: Fields) -> tuple[int, ...]:
    if "splits" not in top:
        return SHARES
    given = top.mapping("splits", SPLITS)
    shares = tuple(given.value(split, Number(low=0, high=100, unit="%", whole=True), 0) for split in SPLITS)
    if sum(shares) != 100:
        raise InfluxError(f"{given.place}: the splits are percentages, but they add up to {sum(shares)}")
    return shares


def _slurm(tops: Sequence[Fields]) -> Slurm:
    kinds = {option.name: option.metadata["kind"] for option in fields(Slurm)}
    given = [top.mapping("slurm", kinds) for top in tops if "slurm" in top]
    return Slurm(**{key: each.value(key, kinds[key]) for each in given for key in kinds if key in each})


@dataclass(frozen=True)
class _GroupReader:
    folder: Path
    earlier: list[list[files.Entry]]
    later: list[list[files.Entry]]
    """Layers of settings that apply before an entry's own, and after them."""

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
        own, name = chain[-1], _last_with("preset", chain).value("preset", _LINE, files.DEFAULT)
        layers = [[files.beside(self.folder, entry) for entry in link.settings()] for link in chain]
        changes = [*self.earlier, *layers, *self.later]
        for key, _, place in (entry for layer in changes for entry in layer):
            if key == "video.seed":
                raise InfluxError(f"{place}: each video gets a seed of its own. Set the recipe's seed.")
        base = files.preset_layers(name, self.folder, f"{_last_with('preset', chain).place_of('preset')}: ")
        preset = files.build_preset([*base, *changes])
        partition = _last_with("partition", chain).value("partition", _NAME)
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
