import warnings

import numpy as np
import pandas as pd
import pytest

import analysis as lw


@pytest.mark.parametrize(("target", "suspect"), [("reported", "settled"), ("settled", "reported")])
def test_a_claims_file_that_records_only_most_claims_is_still_suspected(target, suspect):
    rng = np.random.default_rng(0)
    reported = rng.poisson(0.1, 4000)
    ids = np.repeat(np.arange(4000), rng.binomial(reported, 0.7))
    policies = {"id": range(4000), "reported": reported, "age": rng.integers(18, 80, 4000)}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        project = lw.read(pd.DataFrame(policies))
        project.join(pd.DataFrame({"id": ids}), "id", summaries={"settled": "count"})
        project.fit("linear", target)
    doubts = [each.message.notice for each in caught if each.category is lw.DoubtWarning]
    assert [each.columns for each in doubts] == [(suspect,)]
