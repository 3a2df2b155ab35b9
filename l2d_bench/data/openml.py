"""The tables of Shasha's talk on refusals. They have no human."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from l2d_bench.cases import Cases, Split
from l2d_bench.data.base import Dataset
from l2d_bench.errors import InputError
from l2d_bench.storage import atomic


@dataclass(kw_only=True)
class OpenMLTable(Dataset):
    """Read from the CSV in `data_dir/folder`, with the label last; or else fetched from OpenML."""

    folder: str
    openml_id: int
    max_rows: int | None = 24_000
    test_share: float = 0.25
    validation_share: float = 0.25
    noisy_spell: list[float] | None = None  # the stretch of the test cases whose labels are noise

    def files(self) -> list[Path]:
        folder = self.data_dir / self.folder
        found = sorted(folder.glob("*.csv"), key=lambda path: path.stat().st_size)
        return found[-1:] or [self.download(folder / f"{self.folder}.csv")]

    def download(self, path: Path) -> Path:
        import pandas as pd
        from scipy import sparse
        from sklearn.datasets import fetch_openml

        try:
            x, y = fetch_openml(
                data_id=self.openml_id, return_X_y=True, as_frame=False, cache=False, n_retries=1
            )
        except OSError as error:
            raise InputError(
                f"could not download dataset {self.openml_id} from OpenML ({type(error).__name__}). "
                f"Put it at {path}, as a CSV with a header and the label last"
            ) from error
        table = pd.DataFrame(x.toarray() if sparse.issparse(x) else x).assign(**{"class": y})
        with atomic(path) as scratch:
            table.to_csv(scratch, index=False)
        return path

    @cached_property
    def table(self) -> Cases:
        import pandas as pd

        table = pd.read_csv(self.files()[0], engine="pyarrow")
        x = table.iloc[:, :-1].to_numpy(np.float32)
        return Cases.from_answers(x, table.iloc[:, -1], None, ids=np.arange(len(table)))

    def cases(self, seed: int) -> Cases:
        """Shuffled, because some files come sorted by class."""
        return self.table[
            np.random.default_rng([seed, 8]).permutation(len(self.table))[: self.max_rows]
        ]

    def shares(self) -> tuple[float, float, float]:
        return 1 - self.validation_share - self.test_share, self.validation_share, self.test_share

    def split(self, seed: int) -> tuple[Split, Cases]:
        split, test = super().split(seed)
        if self.noisy_spell:
            start, stop = (round(share * len(test)) for share in self.noisy_spell)
            y = test.y.copy()
            y[start:stop] = np.random.default_rng([seed, 9]).permutation(y[start:stop])
            test = replace(test, y=y)
        return split, test
