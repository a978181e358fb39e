"""InFlux Rig: videos with physical zoom and focus, and exact camera labels for every frame."""

__version__ = "0.1.0"


def register() -> None:
    """Add the operators and panels to the running Blender."""
    from .blender import ui
    from .cli.main import main

    ui.register(main)


def unregister() -> None:
    """Take the operators and panels out again."""
    from .blender import ui

    ui.unregister()
