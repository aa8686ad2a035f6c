import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def customers(tmp_path, monkeypatch):
    """Synthetic. Also as customers.csv in the working folder."""
    rng, rows = np.random.default_rng(0), 300
    age, plan = rng.integers(18, 80, rows), rng.choice(["A", "B", "C"], rows)
    odds = (40 - age) / 10 + (plan == "B")
    frame = pd.DataFrame(
        {
            "id": [f"C{row:04}" for row in range(rows)],
            "age": np.where(rng.random(rows) < 0.05, np.nan, age),
            "plan": plan,
            "years": rng.uniform(0.5, 9, rows).round(2),
            "calls": rng.poisson(2, rows),
            "churn": np.where(odds + rng.logistic(size=rows) > 0, "yes", "no"),
        }
    )
    monkeypatch.chdir(tmp_path)
    frame.to_csv("customers.csv", index=False)
    return frame
