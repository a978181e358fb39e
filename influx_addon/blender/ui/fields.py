"""How each kind of setting is held in Blender's properties, and how it is drawn."""

import json
import zlib
from dataclasses import dataclass, replace
from typing import Any

from bpy import props
from bpy.types import Object

from ...optics.models import OPENCV, OPENCV_FISHEYE
from ...preset import kinds
from ...preset.schema import SETTINGS, Setting
from ..scene.timeline import decimal

# Metres are not among them, since Blender would multiply a length by the scene's unit.
_NATIVE_UNITS = {"mm": "CAMERA", "s": "TIME_ABSOLUTE"}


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
        fits = 0 < len(self.unit) <= 3 and self.unit not in _NATIVE_UNITS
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


class ChoiceField(FlagField):
    def _properties(self) -> dict[str, Any]:
        items = _items(self.kind.options)
        default = self.setting.default or items[0][0]
        return {self.name: props.EnumProperty(**self._words(), items=items, default=default)}


class ChoicesField(Field):
    def _properties(self) -> dict[str, Any]:
        items = [item[:3] for item in _items(self.kind.options)]
        words: Any = self._words() | {"options": {"ENUM_FLAG"}}
        return {self.name: props.EnumProperty(**words, items=items, default=set(self._default()))}

    def _read(self, group: Any) -> Any:
        return list(getattr(group, self.name))

    def _write(self, group: Any, data: Any) -> None:
        setattr(group, self.name, set(data))

    def _draw(self, layout: Any, group: Any, text: str) -> None:
        layout.column().prop(group, self.name, text=text)


class DrawnChoiceField(ChoicesField):
    """Buttons for the words. A preset's list is kept beside them, since it may name a word more than once."""

    def _properties(self) -> dict[str, Any]:
        return {**super()._properties(), f"{self.name}_list": props.StringProperty(options={"HIDDEN"})}

    def _default(self) -> Any:
        return [self.setting.default] if isinstance(self.setting.default, str) else self.setting.default

    def _read(self, group: Any) -> Any:
        pressed, listed = super()._read(group), getattr(group, f"{self.name}_list").split(",")
        return listed if set(listed) == set(pressed) else pressed or list(self._default())

    def _write(self, group: Any, data: Any) -> None:
        words = [data] if isinstance(data, str) else data
        setattr(group, f"{self.name}_list", ",".join(words))
        super()._write(group, words)


class DrawnStyleField(ChoiceField):
    """One word from a menu or, while it varies, buttons for the words to draw from."""

    @property
    def _pool(self) -> DrawnChoiceField:
        options = {word: does for word, does in self.kind.options.items() if word != "keep"}
        kind = kinds.DrawnChoice(options=options)
        return _Pool(replace(self.setting, kind=kind))

    def _properties(self) -> dict[str, Any]:
        name, pool, default = self.name, self._pool, self.setting.default

        def stop_varying(group: Any, _: Any) -> None:
            setattr(group, f"vary_{name}", False)

        def start_varying(group: Any, _: Any) -> None:
            if getattr(group, f"vary_{name}"):
                if getattr(group, name) == "keep":
                    setattr(group, name, default)
                    setattr(group, f"vary_{name}", True)
                pool.write(group, getattr(group, name))

        menu = props.EnumProperty(
            **self._words(), items=_items(self.kind.options), default=default, update=stop_varying
        )
        vary = props.BoolProperty(
            name="Vary",
            description="Draw this setting at random from several",
            options=set(),
            update=start_varying,
        )
        return {name: menu, f"vary_{name}": vary, **pool.properties()}

    def _read(self, group: Any) -> Any:
        return self._pool.read(group) if getattr(group, f"vary_{self.name}") else getattr(group, self.name)

    def _write(self, group: Any, data: Any) -> None:
        setattr(group, self.name, data if isinstance(data, str) else data[0])
        if not isinstance(data, str):
            setattr(group, f"vary_{self.name}", True)
            self._pool.write(group, data)

    def _draw(self, layout: Any, group: Any, text: str) -> None:
        row = layout.row(align=True)
        if getattr(group, f"vary_{self.name}"):
            self._pool.draw(row, group)
        else:
            row.prop(group, self.name, text=text)
        row.prop(group, f"vary_{self.name}", text="", icon="ARROW_LEFTRIGHT")


class _Pool(DrawnChoiceField):
    @property
    def name(self) -> str:
        return f"{super().name}_pool"


class NumberField(FlagField):
    def _limits(self) -> dict[str, Any]:
        kind = self.kind
        if kind.whole:
            return self._words() | {"min": int(kind.low), "max": int(kind.high)}
        fine = kind.high < 0.1
        style = {
            "precision": 4 if fine else 2,
            "step": 0.01 if fine else 10,
            "unit": _NATIVE_UNITS.get(self.unit, "NONE"),
            "subtype": "FACTOR"
            if (kind.low, kind.high) == (0, 1) and not isinstance(kind, kinds.Span)
            else "NONE",
        }
        return self._words() | {"min": kind.low, "max": kind.high, **style}

    def _start(self) -> Any:
        """The default or, for a setting that is off at first, what it shows until it is edited."""
        neutral = min(max(int(self.kind.low > 0), self.kind.low), self.kind.high)
        return self.kind.parse(neutral) if self.setting.default is None else self.setting.default

    def _single(self, **options: Any) -> Any:
        return (props.IntProperty if self.kind.whole else props.FloatProperty)(**self._limits(), **options)

    def _plain(self, number: float) -> float:
        return number if self.kind.whole else decimal(number)

    def _properties(self) -> dict[str, Any]:
        return {self.name: self._single(default=self._start())}

    def _read(self, group: Any) -> Any:
        return self._plain(getattr(group, self.name))


class DrawnNumberField(NumberField):
    """One number or, while it varies, a typed list of them."""

    def _properties(self) -> dict[str, Any]:
        name = self.name

        def begin_list(group: Any, _: Any) -> None:
            setattr(group, f"{name}_list", ", ".join([f"{getattr(group, name):g}"] * 2))

        words = "Draw this setting at random: between two numbers, or from three or more"
        return {
            **super()._properties(),
            f"{name}_list": props.StringProperty(**self._words()),
            f"vary_{name}": props.BoolProperty(
                name="Range", description=words, options=set(), update=begin_list
            ),
        }

    def _read(self, group: Any) -> Any:
        if getattr(group, f"vary_{self.name}"):
            return getattr(group, f"{self.name}_list").strip("[] ").replace(",", " ").split()
        return super()._read(group)

    def _write(self, group: Any, data: Any) -> None:
        varies = isinstance(data, list)
        setattr(group, self.name, data[0] if varies else data)
        setattr(group, f"vary_{self.name}", varies)
        if varies:
            setattr(group, f"{self.name}_list", ", ".join(map(str, data)))

    def _draw(self, layout: Any, group: Any, text: str) -> None:
        row = layout.row(align=True)
        row.prop(group, f"{self.name}_list" if getattr(group, f"vary_{self.name}") else self.name, text=text)
        row.prop(group, f"vary_{self.name}", text="", icon="ARROW_LEFTRIGHT")


class SpanField(NumberField):
    """Both ends are stored. While they are equal, one number stands for them."""

    def _properties(self) -> dict[str, Any]:
        name, (low, high) = self.name, self._start()

        def collapse(group: Any, _: Any) -> None:
            if not getattr(group, f"vary_{name}"):
                setattr(group, name, [getattr(group, name)[0]] * 2)

        pair = props.IntVectorProperty if self.kind.whole else props.FloatVectorProperty
        return {
            name: pair(**self._limits(), size=2, default=(low, high)),
            f"fixed_{name}": self._single(
                default=low,
                get=lambda group: getattr(group, name)[0],
                set=lambda group, value: setattr(group, name, (value, value)),
            ),
            f"vary_{name}": props.BoolProperty(
                name="Range",
                description="Draw this setting at random between two values",
                default=low != high,
                options=set(),
                update=collapse,
            ),
        }

    def _read(self, group: Any) -> Any:
        return [self._plain(end) for end in getattr(group, self.name)]

    def _write(self, group: Any, data: Any) -> None:
        low, high = self.kind.parse(data)
        setattr(group, f"vary_{self.name}", low != high)
        setattr(group, self.name, (low, high))

    def _draw(self, layout: Any, group: Any, text: str) -> None:
        low, high = getattr(group, self.name)
        row = layout.row(align=True)
        if getattr(group, f"vary_{self.name}") or low != high:
            row.prop(group, self.name, text=text)
        else:
            row.prop(group, f"fixed_{self.name}", text=text)
        row.prop(group, f"vary_{self.name}", text="", icon="ARROW_LEFTRIGHT")


class DistortionField(Field):
    _MODES = {
        "none": "Straight lines stay straight, or a fisheye is equidistant",
        "sampled": "A random lens: barrel when wide, pincushion when long",
        "constant": "The same coefficients at every zoom",
    }

    def _properties(self) -> dict[str, Any]:
        limits = {"min": self.kind.coefficient.low, "max": self.kind.coefficient.high}
        return {
            self.name: props.EnumProperty(
                **self._words(), items=_items(self._MODES), default=self._default()
            ),
            **{
                f"{self.name}_{name}": props.FloatProperty(
                    name=name,
                    description=f"{name} of the lens's model, as OpenCV defines it",
                    precision=4,
                    step=1,
                    options=set(),
                    **limits,
                )
                for name in kinds.COEFFICIENTS
            },
        }

    def _read(self, group: Any) -> Any:
        if (mode := getattr(group, self.name)) != "constant":
            return mode
        return {name: decimal(getattr(group, f"{self.name}_{name}")) for name in self._names(group)}

    def _names(self, group: Any) -> tuple[str, ...]:
        return (OPENCV_FISHEYE if group.model == {"fisheye"} else OPENCV).coefficients

    def _write(self, group: Any, data: Any) -> None:
        setattr(group, self.name, data if isinstance(data, str) else "constant")
        for name in () if isinstance(data, str) else kinds.COEFFICIENTS:
            setattr(group, f"{self.name}_{name}", data.get(name, 0))

    def _draw(self, layout: Any, group: Any, text: str) -> None:
        column = layout.column(align=True)
        column.prop(group, self.name, text=text)
        for name in self._names(group) if getattr(group, self.name) == "constant" else ():
            column.prop(group, f"{self.name}_{name}")


class PointsField(Field):
    def _draw(self, layout: Any, group: Any, text: str) -> None:
        held, row = self._read(group), labelled_row(layout, text)
        count = len(held) if isinstance(held, list) else 0
        shown = "From Selection" if not count else "Set" if self.kind.count else f"{count} Points"
        row.operator("influx.take_points", text=shown, icon="RESTRICT_SELECT_OFF").key = self.setting.key
        if count:
            row.operator("influx.clear_points", text="", icon="X").key = self.setting.key


class TargetField(Field):
    """A picked object, which may be renamed, or else the JSON of a point or of a name that the scene lacks."""

    def properties(self) -> dict[str, Any]:
        def forget_text(group: Any, _: Any) -> None:
            group.property_unset(self.name)

        picker = props.PointerProperty(**self._words(), type=Object, update=forget_text)
        return {**self._properties(), f"{self.name}_object": picker}

    def read(self, group: Any) -> Any:
        typed, picked = self._read(group) or "auto", getattr(group, f"{self.name}_object")
        # A name such as 12 is text too.
        typed = typed if isinstance(typed, str | list) else getattr(group, self.name)
        return picked.name if picked and typed == "auto" else typed

    def write(self, group: Any, value: Any) -> None:
        picked = group.id_data.objects.get(value) if isinstance(value, str) else None
        setattr(group, f"{self.name}_object", picked)
        if value is not None and not picked:
            self._write(group, self.kind.dump(value))

    def draw(self, layout: Any, group: Any) -> None:
        row, typed = layout.row(align=True), self._read(group) not in ("auto", "")
        row.prop(group, self.name if typed else f"{self.name}_object", text=self.label)
        if typed:
            row.operator("influx.look_at_cursor", text="", icon="X").clear = True
        else:
            row.operator("influx.look_at_cursor", text="", icon="PIVOT_CURSOR")


def labelled_row(layout: Any, text: str) -> Any:
    """A row that lines up with properties, for what is not one."""
    split = layout.split(factor=0.4)
    left = split.row()
    left.alignment = "RIGHT"
    left.label(text=text)
    return split.row(align=True)


_SPELLINGS = {word.lower(): word for word in ("CPU", "GPU", "OptiX", "CUDA", "HIP", "oneAPI", "PNG", "EXR")}


def _items(options: dict[str, str]) -> list[Any]:
    # A .blend stores the number, so it follows from the word and not from the order.
    return [
        (word, _SPELLINGS.get(word, word.title()), does, zlib.crc32(word.encode()) & 0xFFFF)
        for word, does in options.items()
    ]


_BY_KIND: dict[type, type[Field]] = {
    kinds.Flag: FlagField,
    kinds.Choice: ChoiceField,
    kinds.Choices: ChoicesField,
    kinds.DrawnChoice: DrawnChoiceField,
    kinds.DrawnStyle: DrawnStyleField,
    kinds.Number: NumberField,
    kinds.DrawnNumber: DrawnNumberField,
    kinds.Span: SpanField,
    kinds.Distortion: DistortionField,
    kinds.Points: PointsField,
    kinds.Target: TargetField,
}
FIELDS = {key: _BY_KIND.get(type(setting.kind), Field)(setting) for key, setting in SETTINGS.items()}
