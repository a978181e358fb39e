"""How each kind of setting is held in Blender's properties, and how it is drawn."""

from ....preset import kinds
from ....preset.schema import SETTINGS
from .base import Field, FlagField
from .choices import ChoiceField, ChoicesField, DrawnChoiceField, DrawnStyleField
from .compound import DistortionField, PointsField, TargetField
from .numbers import DrawnNumberField, NumberField, SpanField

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
