"""A sensor and its processing, for the renderer and the loader. `docs/guides/sensor.md` states the model."""
