"""A mixed-integer program as plain arrays, and its translations for highspy and for PuLP."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from l2d_bench.errors import require_choice
from l2d_bench.storage import atomic


@dataclass(frozen=True)
class Program:
    """Minimise cost·v, with lower ≤ v ≤ upper and row_lower ≤ A v ≤ row_upper; A is in CSR form."""

    names: np.ndarray
    cost: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    integer: np.ndarray
    row_starts: np.ndarray
    columns: np.ndarray
    coefficients: np.ndarray
    row_lower: np.ndarray
    row_upper: np.ndarray
    start: np.ndarray | None  # values for the integer variables

    def to_highs(self, fix_start: bool = False) -> Any:
        """With `fix_start`, the linear program that remains once the start's integers are fixed."""
        import highspy

        lower, upper, integer = self.lower, self.upper, self.integer
        if fix_start and self.start is not None:
            lower, upper = (np.where(integer, self.start, bound) for bound in (lower, upper))
            integer = np.zeros_like(integer)
        highs = highspy.Highs()
        highs.silent()
        sizes = len(self.cost), len(self.row_lower), len(self.coefficients)
        layout = int(highspy.MatrixFormat.kRowwise), int(highspy.ObjSense.kMinimize), 0.0
        bounds = lower, upper, self.row_lower, self.row_upper
        matrix = self.row_starts, self.columns, self.coefficients
        highs.passModel(*sizes, *layout, self.cost, *bounds, *matrix, integer.astype(np.int32))
        return highs

    def to_pulp(self) -> tuple[Any, list[Any]]:
        import pulp

        model = pulp.LpProblem("learning_to_defer")
        columns = self.names.tolist(), self.lower.tolist(), self.upper.tolist(), self.integer
        variables = [
            model.add_variable(name, low, high, "Integer" if integer else "Continuous")
            for name, low, high, integer in zip(*columns, strict=True)
        ]
        model += pulp.LpAffineExpression(zip(variables, self.cost.tolist(), strict=True))
        for row, (low, high) in enumerate(zip(self.row_lower, self.row_upper, strict=True)):
            span = slice(self.row_starts[row], self.row_starts[row + 1])
            used = [variables[column] for column in self.columns[span]]
            total = pulp.LpAffineExpression(
                zip(used, self.coefficients[span].tolist(), strict=True)
            )
            if low > -np.inf:
                model += total >= float(low)
            if high < np.inf:
                model += total <= float(high)
        return model, variables

    def export(self, path: Path) -> None:
        require_choice("export format", path.suffix.lower(), (".lp", ".mps"))
        model = self.to_pulp()[0]
        with atomic(path) as scratch:
            (model.writeLP if path.suffix.lower() == ".lp" else model.writeMPS)(str(scratch))
