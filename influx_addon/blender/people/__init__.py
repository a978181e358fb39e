"""People in a scene: skinned meshes on keyed armatures, which need no script to move."""
