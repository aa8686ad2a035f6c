"""The tables offered on the start screen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from analysis.data.roles import RoleChoices
from analysis.data.table import MISSING_CODE, Column, Kind, Table, number_column


@dataclass(frozen=True)
class Sample:
    title: str
    question: str
    credit: str
    roles: RoleChoices
    make: Callable[[], Table]


def _category(name: str, codes: np.ndarray, levels: Sequence[str], ordered: bool = False) -> Column:
    return Column(name, Kind.CATEGORY, codes.astype(np.int32), tuple(levels), ordered)


def breast_cancer() -> Table:
    from sklearn.datasets import load_breast_cancer

    data = load_breast_cancer()
    measures = map(number_column, map(str, data.feature_names), data.data.T)
    return Table((_category("diagnosis", 1 - data.target, ["benign", "malignant"]), *measures))


def diabetes() -> Table:
    from sklearn.datasets import load_diabetes

    data = load_diabetes(scaled=False)
    names = ["age", "sex", "BMI", "blood pressure", "cholesterol", "LDL", "HDL"]
    names += ["cholesterol / HDL", "log triglycerides", "blood sugar"]
    measures = map(number_column, names, data.data.T)
    return Table((number_column("progression", data.target), *measures))


def motor_claims(rows: int = 30_000, seed: int = 7) -> Table:
    """Synthetic policies. Young drivers of powerful cars, and city drivers, claim more often."""
    rng = np.random.default_rng(seed)
    age = np.minimum(18 + rng.gamma(3, 9, rows), 90).round()
    licensed = np.maximum(age - 18 - rng.gamma(1.2, 2.5, rows), 0).round()
    power = rng.lognormal(4.4, 0.33, rows).round()
    vehicle_age = rng.poisson(6, rows)
    mileage = rng.lognormal(9.3, 0.45, rows).round(-2)
    area = rng.choice(4, rows, p=[0.25, 0.3, 0.3, 0.15])
    body = rng.choice(6, rows, p=[0.14, 0.32, 0.2, 0.05, 0.21, 0.08])
    fuel = rng.choice(3, rows, p=[0.35, 0.1, 0.55])
    exposure = np.minimum(rng.uniform(0.05, 1.6, rows), 1).round(3)
    log_rate = (
        -2.3
        + 0.9 * np.exp(-licensed / 5)
        + 0.7 * (age < 26) * (power > 95)
        + 0.35 * (age > 74)
        + 0.35 * np.log(mileage / 11_000)
        + np.array([-0.35, -0.1, 0.15, 0.55])[area]
        + np.array([-0.1, 0, 0, 0.6, -0.1, 0.4])[body]
    )
    claims = rng.poisson(exposure * np.exp(log_rate))
    mileage[rng.random(rows) < 0.12] = np.nan
    licensed[rng.random(rows) < 0.06] = np.nan
    fuel[rng.random(rows) < 0.03] = MISSING_CODE
    return Table(
        (
            number_column("policy number", 100_001 + np.arange(rows)),
            number_column("claims", claims),
            number_column("years insured", exposure),
            number_column("driver age", age),
            number_column("years licensed", licensed),
            _category("area", area, ["rural", "town", "suburb", "city"], ordered=True),
            _category("body", body, ["estate", "hatchback", "saloon", "sports", "SUV", "van"]),
            _category("fuel", fuel, ["diesel", "electric", "petrol"]),
            number_column("power (kW)", power),
            number_column("vehicle age", vehicle_age),
            number_column("km per year", mileage),
        )
    )


def card_fraud(rows: int = 40_000, seed: int = 11) -> Table:
    """Synthetic payments, of which about one in forty is fraud."""
    rng = np.random.default_rng(seed)
    amount = rng.lognormal(3.6, 1.1, rows).round(2)
    hour = np.floor(rng.normal(14, 5, rows) % 24)
    channel = rng.choice(4, rows, p=[0.08, 0.5, 0.36, 0.06])
    merchant = rng.choice(7, rows, p=[0.14, 0.08, 0.14, 0.03, 0.35, 0.18, 0.08])
    abroad = rng.random(rows) < 0.09
    account_days = rng.gamma(1.5, 600, rows).round()
    recent = rng.poisson(0.5, rows)
    log_odds = (
        -5.6
        + 2.2 * (channel == 2) * (amount > 120)
        + 1.7 * abroad
        + 1.5 * (hour < 5)
        + 1.6 * (account_days < 90)
        + 0.7 * recent
        + np.array([0, 1.2, 0.2, 2.0, -0.6, -0.3, 0.7])[merchant]
    )
    fraud = rng.random(rows) < 1 / (1 + np.exp(-log_odds))
    merchants = ["clothing", "electronics", "fuel", "gift cards", "groceries", "meals", "travel"]
    return Table(
        (
            _category("fraud", fraud, ["no", "yes"]),
            number_column("amount", amount),
            number_column("hour", hour),
            _category("channel", channel, ["cash machine", "in store", "online", "telephone"]),
            _category("merchant", merchant, merchants),
            _category("abroad", abroad, ["no", "yes"]),
            number_column("account age (days)", account_days),
            number_column("payments in last hour", recent),
        )
    )


SAMPLES = (
    Sample(
        "Breast cancer",
        "Is a tumour malignant? 569 biopsies, two classes.",
        "Wolberg, Street and Mangasarian, through scikit-learn",
        RoleChoices("diagnosis"),
        breast_cancer,
    ),
    Sample(
        "Diabetes",
        "How far will it progress in a year? 442 patients.",
        "Efron, Hastie, Johnstone and Tibshirani, through scikit-learn",
        RoleChoices("progression"),
        diabetes,
    ),
    Sample(
        "Motor claims (synthetic)",
        "How often does a policy claim? Exposure and missing values.",
        "Synthetic: 30,000 generated policies",
        RoleChoices("claims", exposure="years insured"),
        motor_claims,
    ),
    Sample(
        "Card fraud (synthetic)",
        "Which payments should be checked? A rare event.",
        "Synthetic: 40,000 generated payments",
        RoleChoices("fraud"),
        card_fraud,
    ),
)
