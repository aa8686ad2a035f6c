"""The clusters tab: the elbow, the silhouette, the dendrogram, and what the clusters are like."""

from functools import partial

from analysis.core.wording import counted, percent, rounded
from analysis.explore.clusters import (
    ELBOW_CLUSTERS,
    MOST_SILHOUETTE_ROWS,
    ClusterStudy,
    Profiles,
    cluster_profiles,
    place_rows,
    study_clusters,
)
from analysis.explore.scope import Scope
from analysis.explore.selection import Selection
from analysis.prepare.steps.multivariate.clustering import Linkage, Method
from analysis.prepare.steps.multivariate.clusters import METHOD_NAMES, MOST_CLUSTERS, KeepClusters
from gui.panes.explore.learning import LearningTab
from gui.panes.explore.tab import scatter_note, sentences
from gui.panes.explore.tabulation import mean_field
from gui.plots.explore.counts import CurvePlot, DendrogramPlot
from gui.plots.explore.points import ClusterPlot
from gui.widgets.basic import STRETCH, column, label, panel, row, show_text
from gui.widgets.grid import Grid, numbers, texts, whole
from gui.workbench import Workbench

METHODS = [
    (each, name if each is Method.KMEANS else name.capitalize())
    for each, name in METHOD_NAMES.items()
]
LINKAGES = [(each, f"{each.capitalize()} linkage") for each in Linkage]
ELBOW_HELP = "How far rows lie from their cluster's mean. Look for where it stops falling steeply."
SILHOUETTE_HELP = "Near 1 if rows are far closer to their own cluster than to the next; 0 if not."


class ClustersTab(LearningTab):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench, "Clusters", "Keep cluster", count=3)
        self.limit_count(MOST_CLUSTERS)
        self._wants_many = False
        self.method = self.picker(
            "Method",
            "k-means moves all the centres at once. Bisecting k-means splits one cluster at a "
            "time. Hierarchical clustering joins the nearest clusters, one pair at a time.",
        )
        self.linkage = self.picker("Linkage", "How far apart two clusters are taken to be.")
        self.elbow = CurvePlot(self.state, "Elbow plot", "Clusters", ELBOW_HELP)
        self.silhouette = CurvePlot(self.state, "Silhouette plot", "Clusters", SILHOUETTE_HELP)
        self.dendrogram = DendrogramPlot(self.state)
        for plot in (self.elbow, self.silhouette, self.dendrogram):
            plot.count_chosen.connect(self.count.setValue)
        self.scatter, self.grid = ClusterPlot(self.state, "Clusters"), Grid(self.state, "Clusters")
        self.selecting(self.scatter, grid=self.grid)
        self.grid.row_chosen.connect(self._select_cluster)
        self.sentence = label(wrap=True)
        self._sampling = label(look="muted", wrap=True)
        described = column(self.sentence, (self.grid, 1), self._sampling)
        self._described = self.answer(
            "Describing the clusters", row((self.scatter, 2), (described, 3))
        )
        self._placed = self.answer("Placing the rows", column(self._described))
        self._curves = row((self.elbow, 1), (self.silhouette, 1))
        choosing = row((self.dendrogram, 5), (self._curves, 2))
        self._content = column((panel(choosing), 1), (self._placed, 10), self.note)
        self._study = self.answer("Clustering", self._content)
        settings = (self.method, self.linkage, self.scaled, label("Clusters"), self.count)
        main = column(row(*settings, STRETCH, self.keep_button), self.banner, (self._study, 1))
        self.setLayout(row(self.columns, (main, 1), margin=4))

    def _select_cluster(self, at: int) -> None:
        self.scatter.unmark()
        self.selected.emit(
            Selection(((self.profiles.clusters.conditions[at],),), self.profiles.made)
        )

    def show_scope(self, scope: Scope) -> None:
        method = self.method.choice(METHODS, Method.KMEANS)
        has_tree = method is Method.HIERARCHICAL
        linkage = self.linkage.choice(LINKAGES, Linkage.COMPLETE)
        self.linkage.setVisible(has_tree)
        # Every count that a drag can reach is solved beforehand, so that it never has to wait.
        self._wants_many |= self.count.value() > ELBOW_CLUSTERS and not has_tree
        most = MOST_CLUSTERS if has_tree or self._wants_many else ELBOW_CLUSTERS
        widest = KeepClusters(
            self.ticked(scope),
            self.scaled.isChecked(),
            name="",
            count=most,
            method=method,
            linkage=linkage if has_tree else Linkage.COMPLETE,
        )
        study = self._study.of(
            (scope.key_for(widest.columns), widest), partial(study_clusters, scope, widest)
        )
        if study is None:
            self.offer_step(scope, None)
            return
        count = self.limit_count(min(MOST_CLUSTERS, len(study.clustering.points)))
        if self.is_new("curves", study, count):
            self._show_study(scope, study, count)
        placed = self._placed.of(study, partial(place_rows, scope, study))
        found = placed and self._described.of(
            (scope, study, count), partial(cluster_profiles, scope, study, placed, count)
        )
        self.offer_step(scope, found.step if found else None)
        if found and self.is_new("profiles", found):
            self._show_profiles(study, found)

    def _show_study(self, scope: Scope, study: ClusterStudy, count: int) -> None:
        tree, shown = study.dendrogram, slice(max(ELBOW_CLUSTERS, count))
        self.dendrogram.setVisible(tree is not None)
        directions = self._curves.Direction
        self._curves.setDirection(directions.TopToBottom if tree else directions.LeftToRight)
        self._content.setStretch(0, 15 if tree else 7)
        if tree:
            self.dendrogram.show_dendrogram(tree, count)
        across, within = ("", "Within SS") if tree else ("Clusters", "Within sum of squares")
        self.elbow.show_curve((across, within), study.within[shown], count)
        self.silhouette.show_curve((across, "Silhouette"), study.silhouettes[shown], count)
        points = len(study.clustering.points)
        self.note.setText(
            sentences(
                self.rows_note(scope, study.space),
                points < len(study.space.rows)
                and f"A random {points:,} form the clusters, and the rest join the nearest.",
                points > MOST_SILHOUETTE_ROWS
                and f"The silhouette is of a random {MOST_SILHOUETTE_ROWS:,}.",
                "Drag the dashed line to set the number of clusters.",
            )
        )

    def _show_profiles(self, study: ClusterStudy, found: Profiles) -> None:
        self.profiles, count = found, found.step.count
        self.scatter.show_scatter(found.scatter, found.made)
        show_text(self._sampling, scatter_note(found.scatter))
        formed = study.rules[count - 1].count
        fewer = f"The rows differ too little for {count}. " if formed < count else ""
        self.sentence.setText(
            f"{fewer}With {counted(formed, 'cluster')}, {percent(study.explained[count - 1])} of "
            f"the variance is explained. The sum of squares within them is "
            f"{rounded(study.within[count - 1])}, and the mean silhouette "
            f"{rounded(study.silhouettes[count - 1], 3)}."
        )
        by_column = zip(study.step.columns, found.means, strict=True)
        fields = [
            texts(
                "Cluster",
                found.clusters.labels,
                brief=lambda at: f"● {found.clusters.labels[at]}",
                color=lambda at: self.scatter.group_color(found.clusters, at).name(),
            ),
            numbers("Rows", found.clusters.counts, whole),
            numbers("Share", found.shares, percent),
            *([mean_field("Target", found.target)] if found.target else []),
            *(numbers(name, means, help=f"The mean of {name}") for name, means in by_column),
        ]
        self.grid.fill(fields, len(found.clusters))
