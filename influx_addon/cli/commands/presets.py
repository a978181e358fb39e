"""`influx-rig presets`."""

from argparse import Namespace

from ...preset.bundled import bundled_presets, summary
from ...preset.files import DEFAULT, as_yaml, load_preset
from ...preset.reference import settings_table
from ...progress import Progress


def show_presets(arguments: Namespace, _: Progress) -> None:
    if arguments.settings:
        print(settings_table())
    elif arguments.name or arguments.overrides:
        print(as_yaml(load_preset(arguments.name or DEFAULT, arguments.overrides)), end="")
    else:
        presets = bundled_presets()
        for name, path in presets.items():
            print(f"{name:{max(map(len, presets))}}  {summary(path)}")
