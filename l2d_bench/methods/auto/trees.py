"""Gradient-boosted trees as a candidate. Their state is LightGBM's own text format."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from scipy.special import log_softmax

from l2d_bench.cases import Cases, Split

MOST_ROUNDS = 200
OPTIONS = {"learning_rate": 0.12, "max_bin": 63, "feature_fraction": 0.6, "lambda_l2": 3}
OPTIONS |= {"deterministic": True, "force_col_wise": True, "verbose": -1}


@dataclass(frozen=True)
class Trees:
    """One booster for the label, and one for whether the human is right given x and the label."""

    def suits(self, cases: Cases) -> bool:
        enough = cases.answered.sum() >= 100
        sample = cases.x[:1000]  # flags, such as a category's, cost trees little
        n_graded = ((sample > sample.min(axis=0)) & (sample < sample.max(axis=0))).any(axis=0).sum()
        return enough and n_graded <= 200 and len(cases.classes) <= 30

    def fit(self, folds: list[list[Split]], wholes: list[Cases]) -> list[tuple[list, list]]:
        """The folds also find how many rounds the model of all the cases should get."""
        fitted = []
        for own, cases in zip(folds, wholes, strict=True):
            texts: list[dict[str, str]] = [{} for _ in range(len(own) + 1)]
            for head in ("label", "human"):
                boosters = [boost(head, fold.train, fold.seed, fold.validation) for fold in own]
                rounds = round(np.mean([booster.current_iteration() for booster in boosters]))
                boosters.append(boost(head, cases, own[0].seed, rounds=max(1, rounds)))
                for text, booster in zip(texts, boosters, strict=True):
                    text[head] = booster.model_to_string()
            fitted.append((texts[:-1], texts[-1:]))
        return fitted

    def opinion(self, model: dict[str, str], x: np.ndarray, n_classes: int) -> np.ndarray:
        def raw(head: str, features: np.ndarray) -> np.ndarray:
            return loaded(model[head]).predict(
                features, raw_score=True, num_threads=torch.get_num_threads()
            )

        logits = raw("label", x)
        logits = np.column_stack([0 * logits, logits]) if n_classes == 2 else logits
        human = [raw("human", with_label(x, np.full(len(x), k))) for k in range(n_classes)]
        return np.stack([log_softmax(logits, axis=1).clip(min=-14), np.transpose(human)], axis=1)


def with_label(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.column_stack([x, y.astype(x.dtype)])


def boost(
    head: str, cases: Cases, seed: int, validation: Cases | None = None, rounds: int = MOST_ROUNDS
) -> Any:
    import lightgbm

    def dataset(part: Cases) -> Any:
        if head == "label":
            return lightgbm.Dataset(part.x, part.y)
        # LightGBM needs a row even from a fold with no answers.
        part = part[part.answered] if part.answered.any() else part[:1]
        return lightgbm.Dataset(with_label(part.x, part.y), part.share_right)

    task: dict[str, Any] = {
        "objective": "cross_entropy",
        "num_leaves": 15 if head == "label" else 6,
    }
    if head == "label" and len(cases.classes) > 2:
        task |= {"objective": "multiclass", "num_class": len(cases.classes)}
    task |= {
        "seed": seed % 2**31,
        "num_threads": torch.get_num_threads() if cases.x.size > 1e5 else 1,
    }
    if validation is None:
        return lightgbm.train(OPTIONS | task, dataset(cases), rounds)
    return lightgbm.train(
        OPTIONS | task | {"early_stopping_round": 10}, dataset(cases), rounds, [dataset(validation)]
    )


@lru_cache(4)
def loaded(text: str) -> Any:
    import lightgbm

    return lightgbm.Booster(model_str=text)
