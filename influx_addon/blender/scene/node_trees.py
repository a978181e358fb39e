"""What a file's shaders and node groups read."""

import bpy


def is_output_linked(identifier: str) -> bool:
    """Whether any node's output of this name leads anywhere."""
    owners = [*bpy.data.materials, *bpy.data.worlds, *bpy.data.lights]
    trees = [*bpy.data.node_groups, *(owner.node_tree for owner in owners)]
    return any(link.from_socket.identifier == identifier for tree in trees if tree for link in tree.links)
