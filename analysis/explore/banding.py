"""A number in narrow bands, between which the user places the edges of wider ones."""

from dataclasses import dataclass

import numpy as np

from analysis.data.table import Column
from analysis.explore.bands import cut_bands, likely_edges
from analysis.explore.tabulation import Response, TargetMeans, target_means


@dataclass(frozen=True, eq=False)
class Banding:
    stops: list[float]  # stop i is the upper edge of narrow band i
    edges: tuple[float, ...]  # those of the stops that the user has chosen
    narrow: TargetMeans
    wide: TargetMeans


def banding(
    column: Column, edges: tuple[float, ...], response: Response, groups: np.ndarray | None
) -> Banding:
    stops = sorted({*likely_edges(column), *edges})
    means = (target_means(cut_bands(column, at), response, groups) for at in (stops, edges))
    return Banding(stops, edges, *means)
