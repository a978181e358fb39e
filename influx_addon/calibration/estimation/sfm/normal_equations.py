"""The normal equations of a bundle adjustment, and their solution in a time that is linear in the views.

The points are eliminated by the Schur complement. A track spans only so many views, which leaves a banded matrix
with a border for what all views share. That is factored a front of views at a time.
"""

from dataclasses import replace

import numpy as np

from ....arrays import Floats, Ints, dot
from ..features.tracks import Tracks
from .reconstruction import POSE, Projection, Reconstruction

VIEW = POSE + 1
"""A view's own unknowns: its pose, and its log focal length."""
_ELIMINATED_VIEWS = 12


class NormalEquations:
    """The unknowns are θ, and then each view's own. `basis` takes θ to the lenses."""

    def __init__(
        self,
        tracks: Tracks,
        scene: Reconstruction,
        seen: Projection,
        weights: Floats,
        basis: Floats,
        depth_prior: tuple[Floats, Floats],
    ) -> None:
        """`depth_prior` is the curvature and the slope of a cost on each point's inverse distance."""
        self._tracks, self._scene, self._basis, shared = tracks, scene, basis, basis.shape[2]
        by_view, by_world = seen.jacobians()
        by_theta = (
            by_view[:, POSE + np.abs(basis).sum(axis=0).argmax(axis=0)] * basis.sum(axis=1).T[:, tracks.view]
        )
        rows = np.concatenate([seen.residuals[:, None], by_theta, by_view[:, :VIEW]], axis=1) * weights
        by_point = np.einsum("ijn,jkn->ikn", by_world, self._world_by_point()) * weights
        normal = tracks.summed(np.einsum("ijn,ikn->jkn", by_point, by_point)).T + 1e-6 * np.eye(3)
        normal[:, 2, 2] += depth_prior[0] + 1e-9 * normal[:, 2, 2]
        self._root = np.linalg.inv(np.linalg.cholesky(normal))
        whitened = np.einsum("jkn,ikn->ijn", self._root.transpose(1, 2, 0).take(tracks.owner, 2), by_point)
        coupling = np.einsum("ijn,ikn->jkn", whitened, rows)
        self._own, border = coupling[:, -VIEW:], tracks.summed(coupling[:, :-VIEW])
        border[:, 0] += self._root[:, :, 2].T * depth_prior[1]
        self._gradient, self._shared, self._rows = border[:, 0], border[:, 1:], rows

        flat = rows.transpose(2, 0, 1)
        blocks = np.array(
            [(a := flat[each].reshape(-1, flat.shape[2])).T @ a for each in tracks.rows_of_view]
        )
        self.diagonal = np.r_[
            np.einsum("vii->i", blocks)[1:-VIEW], np.einsum("vii->vi", blocks)[:, -VIEW:].ravel()
        ]
        anchors = tracks.view[tracks.starts]
        span = max(int((tracks.view - anchors[tracks.owner]).max()), 1)
        self._fronts: list[tuple[int, int, Floats]] = []
        self.gradient, self.stiffness = np.zeros((2, len(self.diagonal)))
        start = 0
        while start < tracks.views:
            end = min(start + _ELIMINATED_VIEWS + span, tracks.views)
            stop = end if end == tracks.views else start + _ELIMINATED_VIEWS
            chosen = (anchors >= start) & (anchors < stop)
            taken = np.flatnonzero(chosen[tracks.owner])
            dense = np.zeros((chosen.sum(), 3, 1 + shared + VIEW * (end - start)))
            dense[..., : 1 + shared] = border[..., chosen].transpose(2, 0, 1)
            by_own = dense[..., 1 + shared :].reshape(len(dense), 3, end - start, VIEW)
            places = (np.cumsum(chosen) - 1)[tracks.owner[taken]], slice(None), tracks.view[taken] - start
            by_own[places] = self._own[..., taken].transpose(2, 0, 1)
            dense = dense.reshape(-1, dense.shape[2])
            front = -(dense.T @ dense)
            index = np.tile(np.arange(1 + shared + VIEW), (stop - start, 1))
            index[:, -VIEW:] += VIEW * np.arange(stop - start)[:, None]
            np.add.at(front, (index[..., None], index[:, None]), blocks[start:stop])
            self.gradient[self._unknowns(start, end)] += front[0, 1:]
            self._fronts.append((start, stop, front[1:, 1:]))
            start = stop

    def solve(self, diagonal: Floats, links: Floats, right: Floats) -> Floats:
        """With `diagonal` added, and `links` between each view's focal length and the next's. `right` has columns."""
        shared, right, carried, factors = self._basis.shape[2], right.copy(), np.zeros((0, 0)), []
        for start, stop, front in self._fronts:
            matrix, unknowns = front.copy(), self._unknowns(start, start + (len(front) - shared) // VIEW)
            matrix[: len(carried), : len(carried)] += carried
            gone = np.arange(shared * (stop < self._tracks.views), shared + VIEW * (stop - start))
            matrix[gone, gone] += (diagonal + self.stiffness)[unknowns[gone]]
            weights = links[start:stop]
            here = shared + POSE + VIEW * np.arange(len(weights))
            for row, column, sign in ((0, 0, 1), (VIEW, VIEW, 1), (0, VIEW, -1), (VIEW, 0, -1)):
                matrix[here + row, here + column] += sign * weights
            if stop == self._tracks.views:
                scale = np.abs(np.diag(matrix))[:, None] ** -0.5
                right[unknowns] = scale * np.linalg.solve(matrix * scale * scale.T, scale * right[unknowns])
                break
            kept = np.delete(np.arange(len(matrix)), gone)
            root = np.linalg.inv(np.linalg.cholesky(matrix[np.ix_(gone, gone)]))
            coupling = root @ matrix[np.ix_(gone, kept)]
            carried = matrix[np.ix_(kept, kept)] - coupling.T @ coupling
            right[unknowns[gone]] = root @ right[unknowns[gone]]
            right[unknowns[kept]] -= coupling.T @ right[unknowns[gone]]
            factors.append((unknowns[gone], unknowns[kept], root, coupling))
        for gone, kept, root, coupling in reversed(factors):
            right[gone] = root.T @ (right[gone] - coupling @ right[kept])
        return right

    def stepped(self, change: Floats) -> Reconstruction:
        """The scene after a step. Points ride with their first view, which keeps a long step on course."""
        scene, shared = self._scene, self._basis.shape[2]
        views, lenses = change[shared:].reshape(-1, VIEW), self._basis @ change[:shared]
        points = -np.einsum("nji,jn->ni", self._root, self._gradient + self._felt_by_points(change))
        anchors, near = self._tracks.view[self._tracks.starts], scene.points[:, 2]
        step, focal = views[anchors], np.exp(scene.lenses[anchors, :1])
        moved = np.cross(step[:, :3], self._rays)
        moved -= near[:, None] * np.einsum("nij,nj->ni", scene.rotations[anchors], step[:, 3:6])
        points[:, :2] += (
            focal * np.einsum("nij,nj->ni", self._slopes, moved) + scene.points[:, :2] * step[:, 6:]
        )
        # The points are not damped, and one that little holds could leap through the camera or the horizon.
        reach = np.abs(near) + np.quantile(np.abs(near), 0.7)
        points[:, 2] = np.clip(
            points[:, 2] - near * dot(moved, self._rays), -np.maximum(near, 0) - reach / 10, reach
        )
        return replace(scene, lenses=scene.lenses + lenses, points=scene.points + points).stepped(views)

    def pulls(self, direction: Floats) -> Floats:
        """Each point's share of the gradient along a direction in the unknowns."""
        shared, rows = self._basis.shape[2], self._rows
        views = direction[shared:].reshape(-1, VIEW).T[:, self._tracks.view]
        moves = direction[:shared] @ rows[:, 1:-VIEW] + np.einsum("ikn,kn->in", rows[:, -VIEW:], views)
        along = self._tracks.summed((moves * rows[:, 0]).sum(axis=0))
        return np.asarray(along - (self._gradient * self._felt_by_points(direction)).sum(axis=0))

    def _felt_by_points(self, change: Floats) -> Floats:
        shared = self._basis.shape[2]
        views = change[shared:].reshape(-1, VIEW).T.take(self._tracks.view, 1)
        return self._tracks.summed(np.einsum("jkn,kn->jn", self._own, views)) + change[:shared] @ self._shared

    def _unknowns(self, start: int, end: int) -> Ints:
        shared = self._basis.shape[2]
        return np.r_[:shared, shared + VIEW * start : shared + VIEW * end]  # type: ignore[no-any-return]

    def _world_by_point(self) -> Floats:
        """`(3, 3, n)`: each observation's point, as seen from its view, by the point's three numbers."""
        tracks, scene = self._tracks, self._scene
        anchors = tracks.view[tracks.starts]
        self._rays = scene.rays(scene.points[:, :2], anchors)
        self._slopes = scene.slopes(self._rays)
        inverse = np.linalg.solve(self._slopes @ self._slopes.transpose(0, 2, 1), self._slopes)
        axes = inverse @ scene.rotations[anchors] * np.exp(-scene.lenses[anchors, :1, None])
        baselines = scene.centres[anchors][tracks.owner] - scene.centres[tracks.view]
        return np.concatenate([axes.T.take(tracks.owner, 2), baselines.T[:, None]], axis=1)
