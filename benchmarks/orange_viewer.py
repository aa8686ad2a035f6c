"""Times Orange's tree viewer. benchmarks.explorer runs it with a Python that has Orange."""

import statistics
import sys
import time

from AnyQt.QtWidgets import QApplication
from Orange.classification import SklTreeLearner
from Orange.data import Domain, Table
from Orange.widgets.visualize.owtreeviewer import OWTreeGraph


def main(path: str, leaves: int) -> None:
    app = QApplication([])
    table = Table(path)
    predictors = [each for each in table.domain.variables if each.name[0] in "xk"]
    table = table.transform(Domain(predictors, table.domain["lapse"]))
    model = SklTreeLearner(max_leaf_nodes=leaves)(table)
    model.instances = table  # the viewer expects the rows to come with the model
    viewer = OWTreeGraph()
    viewer.resize(1280, 720)
    viewer.show()
    seconds = []
    for _ in range(3):
        viewer.ctree(None)
        app.processEvents()
        start = time.perf_counter()
        viewer.ctree(model)
        app.processEvents()
        viewer.repaint()
        seconds.append(time.perf_counter() - start)
    print(statistics.median(seconds), model.skl_model.tree_.node_count)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
