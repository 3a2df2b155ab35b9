"""A random forest whose fitted state is plain arrays."""

from typing import Any

import numpy as np
import torch


def fit_forest(x: np.ndarray, y: np.ndarray, seed: int) -> tuple[dict[str, Any], float]:
    """A hundred trees, and their out-of-bag error."""
    forest = new_forest(seed).set_params(oob_score=True).fit(x, y)
    trees = [
        {
            "children": np.array([tree.children_left, tree.children_right], np.int32),
            "feature": tree.feature.astype(np.int32),
            "threshold": tree.threshold,
            "label": forest.classes_[tree.value[:, 0].argmax(axis=1)].astype(np.int32),
        }
        for tree in (estimator.tree_ for estimator in forest.estimators_)
    ]
    return {"trees": trees}, 1 - forest.oob_score_


def new_forest(seed: int) -> Any:
    from sklearn.ensemble import RandomForestClassifier

    return RandomForestClassifier(100, random_state=seed, n_jobs=torch.get_num_threads())


def vote_shares(state: dict[str, Any], x: np.ndarray, n_classes: int) -> np.ndarray:
    votes = np.zeros((len(x), n_classes))
    for tree in state["trees"]:
        votes[np.arange(len(x)), tree["label"][leaves(tree, x)]] += 1
    return votes / len(state["trees"])


def leaves(tree: dict[str, np.ndarray], x: np.ndarray) -> np.ndarray:
    """Walk all the cases down a level at a time. A child's number is above its parent's."""
    node, moving = np.zeros(len(x), int), np.arange(len(x))
    while len(moving := moving[tree["children"][0, node[moving]] > node[moving]]):
        at = node[moving]
        goes_right = x[moving, tree["feature"][at]] > tree["threshold"][at]
        node[moving] = tree["children"][goes_right.astype(int), at]
    return node
