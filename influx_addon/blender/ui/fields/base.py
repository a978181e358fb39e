"""What all fields share, and the two plainest."""

import json
import zlib
from dataclasses import dataclass
from typing import Any

from bpy import props

from ....preset.schema import Setting

# Metres are not among them, since Blender would multiply a length by the scene's unit.
NATIVE_UNITS = {"mm": "CAMERA", "s": "TIME_ABSOLUTE"}


@dataclass(frozen=True)
class Field:
    """A setting in its section's property group. A kind with no field of its own is typed as JSON.

    Fields exchange plain data: what a kind dumps, and what it parses.
    """

    setting: Setting

    @property
    def kind(self) -> Any:
        return self.setting.kind

    @property
    def section(self) -> str:
        return self.setting.key.split(".")[0]

    @property
    def name(self) -> str:
        return self.setting.key.split(".")[1]

    @property
    def unit(self) -> str:
        return getattr(self.kind, "unit", "")

    @property
    def label(self) -> str:
        """With its unit, unless the number shows that itself or only the tooltip has room for it."""
        fits = 0 < len(self.unit) <= 3 and self.unit not in NATIVE_UNITS
        return f"{self.setting.label} ({self.unit})" if fits else self.setting.label

    def properties(self) -> dict[str, Any]:
        made = self._properties()
        if self.kind.optional:
            made[f"use_{self.name}"] = props.BoolProperty(
                **self._words(), default=self.setting.default is not None
            )
        return made

    def read(self, group: Any) -> Any:
        return "auto" if self.kind.optional and not getattr(group, f"use_{self.name}") else self._read(group)

    def write(self, group: Any, value: Any) -> None:
        if self.kind.optional:
            setattr(group, f"use_{self.name}", value is not None)
        if value is not None:
            self._write(group, self.kind.dump(value))

    def draw(self, layout: Any, group: Any) -> None:
        if not self.kind.optional:
            self._draw(layout, group, self.label)
            return
        row = layout.row(align=True, heading=self.label)
        row.prop(group, f"use_{self.name}", text="")
        value = row.row(align=True)
        value.active = getattr(group, f"use_{self.name}")
        self._draw(value, group, "")

    def _words(self) -> dict[str, Any]:
        # Settings are read once for the whole video, so they cannot be keyed.
        tooltip = f"{self.setting.help}.\nIn a preset: {self.setting.key}"
        name = f"{self.setting.label} ({self.unit})" if self.unit else self.setting.label
        return {"name": name, "description": tooltip, "options": set()}

    def _default(self) -> Any:
        return self.kind.dump(self.setting.default)

    def _properties(self) -> dict[str, Any]:
        return {self.name: props.StringProperty(**self._words(), default=json.dumps(self._default()))}

    def _read(self, group: Any) -> Any:
        text = getattr(group, self.name)
        try:
            return json.loads(text)
        except ValueError:
            return text

    def _write(self, group: Any, data: Any) -> None:
        setattr(group, self.name, json.dumps(data))

    def _draw(self, layout: Any, group: Any, text: str) -> None:
        layout.prop(group, self.name, text=text)


class FlagField(Field):
    def _properties(self) -> dict[str, Any]:
        return {self.name: props.BoolProperty(**self._words(), default=bool(self.setting.default))}

    def _read(self, group: Any) -> Any:
        return getattr(group, self.name)

    def _write(self, group: Any, data: Any) -> None:
        setattr(group, self.name, data)


def labelled_row(layout: Any, text: str) -> Any:
    """A row that lines up with properties, for what is not one."""
    split = layout.split(factor=0.4)
    left = split.row()
    left.alignment = "RIGHT"
    left.label(text=text)
    return split.row(align=True)


_SPELLINGS = {word.lower(): word for word in ("CPU", "GPU", "OptiX", "CUDA", "HIP", "oneAPI", "PNG", "EXR")}


def enum_items(options: dict[str, str]) -> list[Any]:
    # A .blend stores the number, so it follows from the word and not from the order.
    return [
        (word, _SPELLINGS.get(word, word.title()), does, zlib.crc32(word.encode()) & 0xFFFF)
        for word, does in options.items()
    ]
