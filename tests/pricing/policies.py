"""Synthetic motor policies, with a claim count and a total amount."""

import numpy as np
import pandas as pd


def policies(rows=4000, seed=0):
    rng = np.random.default_rng(seed)
    age, value = rng.integers(18, 80, rows).astype(float), rng.lognormal(0, 0.4, rows)
    area, band = rng.choice(3, rows, p=[0.5, 0.3, 0.2]), rng.integers(1, 4, rows)
    town = np.minimum(rng.geometric(0.08, rows), 50)
    years = rng.uniform(0.2, 1, rows)
    claims = rng.poisson(years * np.exp(-1 + 0.6 * area + 0.5 * (age < 30) + 0.7 * (town == 1)))
    mean = 900 * np.exp(0.3 * (band == 2) - 0.2 * area + 0.4 * (age > 60))
    return pd.DataFrame(
        {
            "age": np.where(rng.random(rows) < 0.08, np.nan, age),
            "value": value,
            "area": np.where(rng.random(rows) < 0.05, None, np.array(list("ABC"))[area]),
            "band": band,
            "town": [f"T{each}" for each in town],
            "years": years,
            "claims": claims,
            "cost": rng.gamma(2 * claims, mean / 2).round(2),
        }
    )
