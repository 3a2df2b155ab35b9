"""Finding a dataset's files, and downloading those that are missing."""

import logging
import shutil
import tarfile
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from filelock import FileLock

from l2d_bench.errors import InputError, require
from l2d_bench.storage import atomic, file_digest

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Source:
    """One download: a file, or an archive that holds several.

    `files` maps paths under `data_dir` to checksums ("sha256:…", "md5:…"), or to None. Where the
    publisher has not `confirmed` them, a mismatch is a warning.
    """

    url: str
    files: dict[str, str | None]
    confirmed: bool = True

    def fetch(self, data_dir: Path) -> list[Path]:
        paths = [data_dir / name for name in self.files]
        if all(path.exists() for path in paths):
            return paths
        try:
            data_dir.mkdir(parents=True, exist_ok=True)
            with FileLock(data_dir / ".download.lock"):
                if missing := [name for name in self.files if not (data_dir / name).exists()]:
                    self.download(missing, data_dir)
        except OSError as error:
            wanted = ", ".join(str(path) for path in paths if not path.exists())
            raise InputError(
                f"could not download {self.url} ({error.strerror or type(error).__name__}). "
                f"Get it by hand, unpack it if it is an archive, and put it at: {wanted}"
            ) from error
        return paths

    def download(self, names: list[str], data_dir: Path) -> None:
        with tempfile.TemporaryDirectory(dir=data_dir, prefix=".download") as folder:
            received = retrieve(self.url, Path(folder))
            for name in names:
                staged = Path(folder) / "member"
                with self.open_member(received, name) as source, staged.open("wb") as target:
                    shutil.copyfileobj(source, target)
                self.verify(staged, name)
                with atomic(data_dir / name) as scratch:
                    staged.replace(scratch)

    def open_member(self, received: Path, name: str) -> IO[bytes]:
        if name.endswith(".gz") or not self.url.endswith((".zip", ".tar.gz")):
            return received.open("rb")
        wanted = PurePosixPath(name).name
        try:
            if self.url.endswith(".zip"):
                zipped = zipfile.ZipFile(received)
                return zipped.open({PurePosixPath(n).name: n for n in zipped.namelist()}[wanted])
            with tarfile.open(received) as tar:
                member = next(m for m in tar if PurePosixPath(m.name).name == wanted)
                tar.extract(member.replace(name="extracted"), received.parent, filter="data")
            return (received.parent / "extracted").open("rb")
        except (KeyError, StopIteration, EOFError, zipfile.BadZipFile, tarfile.TarError) as error:
            raise InputError(f"{self.url} did not give an archive that holds {wanted}") from error

    def verify(self, path: Path, name: str) -> None:
        algorithm, _, expected = (self.files[name] or "").partition(":")
        if expected and file_digest(path, algorithm) != expected:
            message = f"{name} from {self.url} does not have the expected {algorithm} checksum"
            require(not self.confirmed, f"{message}, so it was not kept")
            log.warning("%s; results may differ from the documented ones", message)


def retrieve(url: str, folder: Path) -> Path:
    import pooch

    pooch.HTTPDownloader(progressbar=True)(url, folder / "received", None)
    return folder / "received"
