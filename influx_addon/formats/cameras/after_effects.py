"""A script that builds a composition with the camera. After Effects' axes are x right, y down and z away.

The world is placed as Blender's own After Effects exporter places it, so that its nulls line up.
"""

import json

import numpy as np

from .track import CameraTrack, euler_degrees

_PIXELS_PER_METRE = 100
_Y_DOWN = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
_SCRIPT = """{
// A camera by InFlux Rig. Run it with File > Scripts > Run Script File.
(function (shot) {
  app.beginUndoGroup("Import camera");
  var comp = app.project.items.addComp(
    shot.name, shot.width, shot.height, shot.pixelAspect, shot.frames / shot.fps, shot.fps);
  comp.displayStartTime = shot.firstFrame / shot.fps;
  var camera = comp.layers.addCamera(shot.name, [shot.width / 2, shot.height / 2]);
  camera.autoOrient = AutoOrientType.NO_AUTO_ORIENT;
  var times = [];
  for (var frame = 0; frame < shot.frames; frame++) times.push(frame * comp.frameDuration);
  for (var group in shot.keys)
    for (var name in shot.keys[group])
      camera.property(group).property(name).setValuesAtTimes(times, shot.keys[group][name]);
  comp.openInViewer();
  app.endUndoGroup();
})(%s);
}
"""


def jsx_text(track: CameraTrack) -> str:
    width, height = track.cameras.size
    position = _PIXELS_PER_METRE * track.position_m @ _Y_DOWN.T / [track.pixel_aspect, 1, 1]
    # Match names, which are the same in every language.
    keys = {
        "ADBE Transform Group": {
            "ADBE Position": position + np.array([width / 2, height / 2, 0]),
            "ADBE Orientation": euler_degrees(_Y_DOWN @ track.rotation, "XYZ").round(8) % 360,
        },
        "ADBE Camera Options Group": {
            "ADBE Camera Zoom": track.cameras.focal_px[:, 1],
            "ADBE Camera Focus Distance": _PIXELS_PER_METRE * track.focus_m,
            "ADBE Camera Aperture": _PIXELS_PER_METRE * track.cfl_mm / 1000 / track.f_number,
        },
    }
    shot = {
        "name": track.name,
        "width": width,
        "height": height,
        "pixelAspect": track.pixel_aspect,
        "fps": track.fps,
        "firstFrame": track.frames[0],
        "frames": len(track.frames),
        "keys": {
            group: {
                name: values.round(8).tolist() for name, values in held.items() if np.isfinite(values).all()
            }
            for group, held in keys.items()
        },
    }
    return _SCRIPT % json.dumps(shot)


def jsx_notes(track: CameraTrack) -> list[str]:
    return track.losses("An After Effects camera", ("principal point", "distortion"))
