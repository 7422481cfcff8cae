"""A small table of payments with every kind of column, and short runs on it."""

import numpy as np
import pandas as pd

import ltlearn


def payments(size=600, seed=0):
    random = np.random.default_rng(seed)
    amount = np.round(random.lognormal(6, 1, size), 2)
    shop = random.choice(["Café", "Garage", "Online", "Straße 1"], size)
    is_new = random.random(size) < 0.3
    risk = np.log(amount) + 1.5 * (shop == "Online") + is_new + random.normal(0, 0.5, size)
    frame = pd.DataFrame(
        {
            "payment_id": [f"P{number:05}" for number in range(size)],
            "day": (pd.Timestamp("2024-01-13") + pd.to_timedelta(np.arange(size) // 2, "D")).strftime("%Y-%m-%d"),
            "amount": amount,
            "age": np.where(random.random(size) < 0.1, np.nan, random.integers(18, 80, size)),
            "shop": shop,
            "new_card": is_new,
            "fraud": np.where(risk > np.quantile(risk, 0.8), "Yes", "No"),
        }
    )
    return frame.astype({"age": "Int64"})


def train(frame, *overrides, target="fraud"):
    frame.to_csv("table.csv", index=False)
    table = ("dataset=table", "dataset.root=table.csv", f"dataset.target={target}", "evaluation.bootstrap=10")
    learner = [] if any(each.startswith("learner=") for each in overrides) else ["learner=lightgbm"]
    return ltlearn.run(*table, *learner, *overrides)


def predict(run, source, *overrides):
    output = ltlearn.run("task=predict", f"run={run.path}", f"input={source}", *overrides)
    return pd.read_csv(output, dtype=str, keep_default_na=False)
