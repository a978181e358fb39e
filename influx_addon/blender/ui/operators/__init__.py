"""The operators under `bpy.ops.influx`."""
