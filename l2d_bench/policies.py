"""Loading a saved policy. The file names a class; it can never cause anything to be imported."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import l2d_bench
from l2d_bench.errors import InputError, require
from l2d_bench.storage import read_archive

BUILT_IN_MODELS = ("linear", "mlp", "cnn", "forest")


def load_policy(path: str | Path, **supplied: Any) -> Any:
    """Load what `save` wrote.

    A policy holds no code. For a plug-in method, import its module first. For a network of your
    own, pass it as `model=`. For a refusal threshold, pass the fitted classifier as `estimator=`.
    """
    content = read_archive(Path(path).expanduser(), "policy")
    try:
        model = content["options"].get("model", "linear")
        require(
            model in BUILT_IN_MODELS or "model" in supplied,
            f"{path} uses a network of your own ({model}); supply it with model=",
        )
        return class_named(content["method"]).restore(content, **supplied)
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not a policy that can be loaded ({error!r})") from error


def class_named(name: str) -> Any:
    if name in l2d_bench.MODULES:
        return getattr(l2d_bench, name)

    def descendants(kind: Any) -> Iterator[Any]:
        for child in kind.__subclasses__():
            yield child
            yield from descendants(child)

    known = {kind.__name__: kind for kind in descendants(l2d_bench.Method)}
    require(name in known, f"{name} is a plug-in: import it first, or give predict plugin=FILE.py")
    return known[name]
