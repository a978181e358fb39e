"""A recipe's videos, each with all that its content depends on."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

from ..dataset.catalog import stable_hash
from ..errors import InfluxError
from ..preset.schema import Preset
from .recipe import Recipe, Source, Version

_SEEDS = 2**31


@dataclass(frozen=True)
class Job:
    name: str
    """The video's folder from the dataset's root, such as `indoors/indoors_000007`."""
    source: Source
    scene_seed: int
    preset: Preset
    sharers: tuple[str, ...]
    """The videos that share a path with each other, this one among them and the main one first. Or none."""
    lenses: tuple[Preset, ...]
    """The presets of the sharers."""
    shares: tuple[int, ...]
    place: str
    """The recipe's line that asks for this video and others like it."""
    kin: tuple[str, ...] = ()
    """All the videos of this scene's file, which must show one version of it."""

    @property
    def partition(self) -> str:
        return self.name.partition("/")[0]

    @property
    def leader(self) -> str | None:
        """The video that must be finished first."""
        return self.sharers[0] if self.sharers and self.sharers[0] != self.name else None

    def origin(self) -> dict[str, Any]:
        """What `video.json` holds under `batch`: all of the job that its preset does not say."""
        return {
            "scene": self.source.name,
            "scene_seed": self.scene_seed,
            "shared_path": list(self.sharers),
            "splits": list(self.shares),
        }


def plan_jobs(recipe: Recipe) -> list[Job]:
    """Every video. Names and seeds follow from the partition, the scene and the number, so counts may grow."""
    jobs: dict[str, Job] = {}
    following: Counter[str] = Counter()
    for group in recipe.groups:
        numbered = set()
        for source in group.sources:
            stem = re.sub(r"[^\w-]", "_", PurePosixPath(source.name).stem)[:100]
            series = f"{group.versions[0].partition}/{stem}".lower()
            first = following[series] if group.first is None or series in numbered else group.first
            numbered.add(series)
            following[series] = first + group.count
            for number in range(first, first + group.count):
                # Consecutive seeds take a built-in world's kinds of room or landscape in turn.
                seed = (stable_hash(f"{recipe.seed}/{series}") + number) % _SEEDS
                for job in _versions(group.versions, source, f"{stem}_{number:06d}", seed, recipe.shares):
                    if jobs.setdefault(job.name.lower(), job) is not job:
                        raise InfluxError(
                            f"{job.place}: two videos would be {job.name}. "
                            "Give a variant a name or a partition of its own, or change first."
                        )
    names: dict[str, list[str]] = {}
    for job in jobs.values():
        names.setdefault(job.source.scene, []).append(job.name)
    kin = {scene: tuple(videos) for scene, videos in names.items()}
    return [replace(job, kin=kin[job.source.scene]) if job.source.is_file else job for job in jobs.values()]


def _versions(
    versions: Sequence[Version], source: Source, stem: str, seed: int, shares: tuple[int, ...]
) -> Iterator[Job]:
    names = [f"{version.partition}/{stem}{version.suffix}" for version in versions]
    presets = [
        version.preset.changed(
            {"video.seed": seed if version.shares_path else stable_hash(f"{seed}/{name}") % _SEEDS}
        ).drawn()
        for version, name in zip(versions, names, strict=True)
    ]
    shared = [index for index, version in enumerate(versions) if version.shares_path]
    for index, version in enumerate(versions):
        family = shared if version.shares_path and len(shared) > 1 else []
        sharers, lenses = tuple(names[i] for i in family), tuple(presets[i] for i in family)
        yield Job(names[index], source, seed, presets[index], sharers, lenses, shares, version.place)


def trial_of(jobs: Sequence[Job], limit: int | None) -> Sequence[Job]:
    """The first `limit` videos, taken from each entry and variant in turn. A main video precedes its variants."""
    counts: Counter[tuple[str, str]] = Counter()
    turns: dict[str, int] = {}
    for job in jobs:
        entry = job.place, job.partition
        turns[job.name] = max(counts[entry], turns.get(job.leader or "", 0))
        counts[entry] += 1
    return sorted(jobs, key=lambda job: turns[job.name])[:limit] if limit else jobs


def dependency_groups(jobs: Sequence[Job]) -> list[list[Job]]:
    """The jobs in lists that one worker takes in order, since variants wait for their main video."""
    found: dict[str, list[Job]] = {}
    for job in jobs:
        found.setdefault(job.leader or job.name, []).append(job)
    return list(found.values())


def pack(jobs: Sequence[Job], limit: int) -> list[list[Job]]:
    """At most `limit` lists of about equal work, with no family split."""
    whole = dependency_groups(jobs)
    return [[job for family in whole[i::limit] for job in family] for i in range(min(limit, len(whole)))]
