"""Fields of numbers and ranges."""

from typing import Any

from bpy import props

from ....preset import kinds
from ...scene.timeline import decimal
from .base import NATIVE_UNITS, FlagField


class NumberField(FlagField):
    def _limits(self) -> dict[str, Any]:
        kind = self.kind
        if kind.whole:
            return self._words() | {"min": int(kind.low), "max": int(kind.high)}
        fine = kind.high < 0.1
        style = {
            "precision": 4 if fine else 2,
            "step": 0.01 if fine else 10,
            "unit": NATIVE_UNITS.get(self.unit, "NONE"),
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
