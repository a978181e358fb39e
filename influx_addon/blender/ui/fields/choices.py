"""Fields of words."""

from dataclasses import replace
from typing import Any

from bpy import props

from ....preset import kinds
from .base import Field, FlagField, enum_items


class ChoiceField(FlagField):
    def _properties(self) -> dict[str, Any]:
        items = enum_items(self.kind.options)
        default = self.setting.default or items[0][0]
        return {self.name: props.EnumProperty(**self._words(), items=items, default=default)}


class ChoicesField(Field):
    def _properties(self) -> dict[str, Any]:
        items = [item[:3] for item in enum_items(self.kind.options)]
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
            **self._words(), items=enum_items(self.kind.options), default=default, update=stop_varying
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
