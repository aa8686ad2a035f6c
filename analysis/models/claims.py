"""Claim counts beside their amounts: what a severity model is, and the rows that it cannot use."""

from collections.abc import Iterator

import numpy as np

from analysis.core.notices import Notice
from analysis.core.wording import counted, quoted, rounded

SEVERITY_SETTINGS = {"family": "gamma", "link": "log"}


def mismatch_notices(name: str, amounts: np.ndarray, counts: np.ndarray) -> Iterator[Notice]:
    if rows := int(np.sum((counts > 0) & (amounts <= 0))):
        yield Notice(
            "claims_without_amount",
            f"Claims with a zero or negative {quoted(name)}, in {counted(rows, 'row')}, are left "
            "out of the average claim. Frequency × severity allows for their share.",
            (name,),
            {"rows": rows},
        )
    if rows := int(np.sum(stray := ~(counts > 0) & (amounts > 0))):
        yield Notice(
            "amounts_without_claim",
            f"{quoted(name)} has an amount but no claim in {counted(rows, 'row')}. Those amounts, "
            f"{rounded(amounts[stray].sum(), 6)} in all, are in no average claim and so in no "
            "price.",
            (name,),
            {"rows": rows},
            "Correct the count there.",
        )
