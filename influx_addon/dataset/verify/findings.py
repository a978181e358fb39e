"""What a check of one video found."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path


@dataclass
class Findings:
    frames: int = 0
    faults: dict[int, list[str]] = field(default_factory=dict)
    """What is wrong with each bad frame, by its number."""
    other_faults: dict[Path, str] = field(default_factory=dict)
    """What is wrong with each file that is not one frame's."""
    notes: list[str] = field(default_factory=list)
    """What could not be checked. None of it is a fault."""
    pairs: int = 0
    """Neighbouring frames that both have depth."""
    pairs_confirmed: int = 0

    @property
    def sound(self) -> bool:
        return not (self.faults or self.other_faults)

    def runs(self) -> Iterator[tuple[range, str]]:
        """Each run of consecutive frames that have the same faults, with those in words."""
        faults = enumerate(sorted(self.faults.items()))
        for (_, texts), run in groupby(faults, lambda item: (item[1][0] - item[0], item[1][1])):
            numbers = [number for _, (number, _) in run]
            yield range(numbers[0], numbers[-1] + 1), "; ".join(texts)

    def file_faults(self, folder: Path) -> list[str]:
        return [f"{path.relative_to(folder).as_posix()} {fault}" for path, fault in self.other_faults.items()]

    def add(self, number: int, fault: str) -> None:
        if fault not in self.faults.setdefault(number, []):
            self.faults[number].append(fault)
