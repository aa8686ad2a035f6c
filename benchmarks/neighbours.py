"""Nearest neighbours, beside scikit-learn: python -m benchmarks.neighbours [--rows N]"""

import argparse
import time

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from analysis.core.progress import Progress
from analysis.data.roles import Roles
from analysis.families.knn import FittedKnn
from analysis.models.fitting import Request, fit_model
from analysis.models.warm_up import warm_up
from analysis.prepare.partition import Partition
from benchmarks.portfolio import PREDICTORS, make_portfolio
from benchmarks.tables import table_of


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    table = table_of(make_portfolio(parser.parse_args().rows))
    warm_up("knn")
    request = Request("knn", Roles("lapse", PREDICTORS), {})
    model = fit_model(table, (), Partition(), request, Progress())
    assert isinstance(model.fitted, FittedKnn)
    values, k = model.values(table), model.fitted.k
    features, lapsed = model.fitted.scaling.dense(values), table["lapse"].values
    started = time.perf_counter()
    own = model.predict(values)
    between = time.perf_counter()
    peer = KNeighborsClassifier(k).fit(features[model.rows], lapsed[model.rows])
    alike = np.isclose(own, peer.predict_proba(features)).all(axis=1).mean()
    print("| Choosing k | k | Predicting every row | scikit-learn | Rows alike |")
    print("|--:|--:|--:|--:|--:|")
    print(
        f"| {model.fit_seconds:.1f} s | {k} | {between - started:.1f} s "
        f"| {time.perf_counter() - between:.1f} s | {alike:.1%} |"
    )


if __name__ == "__main__":
    main()
