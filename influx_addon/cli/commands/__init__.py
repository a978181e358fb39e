"""The subcommands of `influx-rig`."""
