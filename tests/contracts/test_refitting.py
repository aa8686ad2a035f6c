from dataclasses import replace

import numpy as np
import pytest

from analysis.core.progress import Progress
from analysis.data.table import number_column
from analysis.evaluate import refitting
from analysis.models.fitting import training_data
from analysis.models.out_of_fold import FOLDS
from analysis.prepare.partition import Partition, SplitBy
from tests.tables import fit, mixed_table, predict

TABLE = mixed_table(300)


@pytest.mark.parametrize("kind", ["tree", "elastic_net", "boosting"])
def test_a_folds_predictions_are_those_of_a_model_that_never_saw_it(kind):
    model = fit(TABLE, "amount", kind)
    folded = refitting.cross_validate(model, TABLE, Progress())
    data = training_data(TABLE, (), model.partition, refitting.request_for(model))
    held = data.folds(FOLDS).split(0)[1]
    table = TABLE.with_column(number_column("held", np.isin(np.arange(300), held)))
    apart = Partition(by=SplitBy.COLUMN, column="held", test_values=("1",))
    np.testing.assert_allclose(
        folded[held], predict(fit(table, "amount", kind, partition=apart), table)[held]
    )


def test_a_dragged_size_holds_in_the_folds_and_on_all_rows():
    model = fit(TABLE, "amount", partition=Partition())
    stump = replace(model, fitted=model.fitted.with_at_most(2))
    assert model.fitted.tree.leaf_count > 3
    assert len(set(refitting.cross_validate(stump, TABLE, Progress()))) <= 3 * FOLDS
    final = refitting.refit_on_all_rows(stump, TABLE, Progress())
    assert (final.fitted.tree.leaf_count, len(final.rows), final.final) == (2, 300, True)
