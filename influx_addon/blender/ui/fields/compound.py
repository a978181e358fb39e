"""Fields of distortion coefficients, points and objects."""

from typing import Any

from bpy import props
from bpy.types import Object

from ....optics.models import OPENCV, OPENCV_FISHEYE
from ....preset import kinds
from ...scene.timeline import decimal
from .base import Field, enum_items, labelled_row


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
                **self._words(), items=enum_items(self._MODES), default=self._default()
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
