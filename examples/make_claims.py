"""Write cases.csv and new.csv: a simulated log of insurance claims, for the tutorial."""

import numpy as np
import pandas as pd

rng, n = np.random.default_rng(0), 2200
claims = pd.DataFrame(
    {
        "claim": [f"{number:05}" for number in range(n)],
        "amount": rng.lognormal(6, 1, n).round(2),
        "years_insured": rng.integers(0, 30, n),
        "channel": rng.choice(["web", "phone", "broker"], n),
        "filed": pd.Timestamp("2026-01-01") + pd.to_timedelta(rng.integers(0, 365, n), "D"),
    }
)
# A broker's claim turns on paperwork that reviewers see and the table does not hold.
by_broker = claims["channel"] == "broker"
risk = np.log(claims["amount"]) - 5 - claims["years_insured"] / 10 + rng.normal(0, 0.3, n)
rejected = np.where(by_broker, rng.random(n) < 0.4, risk > 0)
reviewer_right = rng.random(n) < np.where(by_broker, 0.95, 0.8)
log = claims.assign(
    outcome=np.where(rejected, "reject", "pay"),
    reviewer=np.where(rejected == reviewer_right, "reject", "pay"),
)
log.loc[rng.random(n) < 0.3, "reviewer"] = None
log[:2000].to_csv("cases.csv", index=False)
claims[2000:].to_csv("new.csv", index=False)
