import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def book(tmp_path, monkeypatch):
    """Synthetic policies, with their claims, regions and zones, as files in the working folder."""
    rng, rows = np.random.default_rng(0), 400
    region = rng.integers(6, size=rows)
    policies = pd.DataFrame(
        {
            "policy_id": [f"{row:05}" for row in range(1, rows + 1)],
            "region": [f"R{each}" for each in region],
            "age": rng.integers(18, 80, rows),
            "premium": (100 + 40 * region + rng.normal(0, 60, rows)).round(1),
        }
    )
    ids = [*rng.integers(1, rows + 1, 150), 900, 900]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "more").mkdir()
    policies.to_csv("policies.csv", index=False)
    claims = pd.DataFrame({"policy_id": ids, "paid": rng.gamma(2, 300, len(ids)).round(2)})
    claims.to_csv("claims.csv", index=False)
    regions = pd.DataFrame({"code": [f"r{n}" for n in range(6)], "zone": list("aabbcc")})
    regions.to_csv("more/regions.csv", index=False)
    pd.DataFrame({"zone": list("abc"), "risk": [1.5, 2.5, 4]}).to_csv("zones.csv", index=False)
    return policies, claims
