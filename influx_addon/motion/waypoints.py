"""A route through the places that the user gives, and what is wrong with them where there is none."""

from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..errors import InfluxError
from .routes import Router, arc_lengths

_ROUNDS_TO_WAYPOINT = 150


def through_waypoints(points: Floats, router: Router) -> tuple[Floats, Floats]:
    """A polyline through the points, and the metres along it at which each lies."""
    space, subject = replace(router.space, watched=None), router.space.watched
    if len(points) < 2:
        raise InfluxError("path.waypoints needs at least two points")
    usable = space.fits(points, 0, 0) & space.outside_solids(points, 0)
    if not usable.all():
        raise InfluxError(
            f"Waypoint {np.argmin(usable) + 1} is inside a solid, outside path.box or within "
            f"{space.clearance_m:g} m of a surface. Move it, or lower path.clearance_m."
        )
    if subject:
        # Whether it is seen depends on when the camera comes by.
        router = replace(
            router, travelled=router.travelled * arc_lengths(points)[-1] / max(router.travelled[-1], 1e-9)
        )
        when = router.frames_at(arc_lengths(points))
        if not (seen := subject.seen_from(space.surfaces, points, when)).all():
            raise InfluxError(
                f"{subject.name} is hidden from waypoint {np.argmin(seen) + 1}. "
                "Move that, or change path.look_at."
            )
    legs = router.through(list(points), _ROUNDS_TO_WAYPOINT)
    if len(legs) < len(points) - 1:
        sight = f" and {subject.name} in view" if subject else ""
        raise InfluxError(
            f"No way with {space.clearance_m:g} m clearance{sight} leads from waypoint {len(legs) + 1} to "
            f"waypoint {len(legs) + 2}. Add one between them, or lower path.clearance_m."
        )
    pins = np.cumsum([0, *(arc_lengths(leg)[-1] for leg in legs)])
    return np.concatenate([points[:1], *(leg[1:] for leg in legs)]), pins
