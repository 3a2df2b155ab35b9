"""Who should decide this case, the model or the person?

Names load on first use, so that importing the package, or refusal alone, costs no torch.
"""

from importlib import import_module
from typing import Any

MODULES = {
    "RealizableSurrogate": "methods.rs",
    "CrossEntropySurrogate": "methods.ce",
    "OneVsAll": "methods.ova",
    "MixtureOfExperts": "methods.moe",
    "DifferentiableTriage": "methods.triage",
    "SelectivePrediction": "methods.selective",
    "CompareConfidence": "methods.confidence",
    "AsymmetricSoftmax": "methods.asm",
    "Chow": "methods.chow",
    "PostHoc": "methods.posthoc",
    "TwoStage": "methods.twostage",
    "DeCCaF": "methods.deccaf",
    "Kerrigan": "methods.kerrigan",
    "BestPerson": "methods.one_person",
    "RandomPerson": "methods.one_person",
    "MILP": "methods.milp.method",
    "ConformalDefer": "methods.conformal",
    "AutoDefer": "methods.auto.method",
    "RefusalClassifier": "refusal.classifier",
    "OnlineRefusal": "refusal.online",
    "Specialists": "refusal.specialists",
    "Method": "methods.base",
    "Learned": "methods.learned",
    "Surrogate": "methods.surrogate",
    "Scorer": "policy.scorers",
    "Scores": "policy.scorers",
    "Policy": "policy.policy",
    "Dataset": "data.base",
    "Cases": "cases",
    "Answers": "answers",
    "Costs": "costs",
    "InputError": "errors",
    "load_policy": "policy.loading",
    "load_results": "experiment.labels",
    "load_runs": "experiment.history",
}
__all__ = list(MODULES)


def __getattr__(name: str) -> Any:
    if name not in MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
