import hashlib
import http.server
import shutil
import threading
from functools import partial

import numpy as np
import pytest
from scipy import sparse

from l2d_bench import InputError
from l2d_bench.data import chestxray
from l2d_bench.data.download import Source
from l2d_bench.data.openml import OpenMLTable
from l2d_bench.features.cache import encode_in_chunks

CHECKSUM = "sha256:" + hashlib.sha256(b"content").hexdigest()


@pytest.fixture
def server(tmp_path):
    (tmp_path / "source" / "images").mkdir(parents=True)
    (tmp_path / "source" / "images" / "a.csv").write_bytes(b"content")
    for kind in ("zip", "gztar"):
        shutil.make_archive(tmp_path / "served" / "all", kind, tmp_path / "source")
    (tmp_path / "served" / "a.csv").write_bytes(b"content")
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}/"
        running.shutdown()


@pytest.mark.parametrize("name", ["a.csv", "all.zip", "all.tar.gz"])
def test_downloads_once_and_then_writes_nothing(server, name, tmp_path):
    source = Source(server + name, {"set/a.csv": CHECKSUM})
    (path,) = source.fetch(tmp_path / "data")
    assert path.read_bytes() == b"content"
    shutil.rmtree(tmp_path / "served")
    (tmp_path / "data" / ".download.lock").unlink(missing_ok=True)
    assert source.fetch(tmp_path / "data") == [path]
    assert sorted((tmp_path / "data").rglob("*")) == [path.parent, path]


def test_a_bad_download_is_not_kept(server, tmp_path, caplog):
    with pytest.raises(InputError, match="checksum"):
        Source(server + "a.csv", {"a.csv": "md5:00"}).fetch(tmp_path / "data")
    with pytest.raises(InputError, match=f"put it at: {tmp_path / 'data' / 'a.csv'}"):
        Source(server + "absent", {"a.csv": CHECKSUM}).fetch(tmp_path / "data")
    assert not (tmp_path / "data" / "a.csv").exists()
    assert (
        Source(server + "a.csv", {"a.csv": "md5:00"}, confirmed=False)
        .fetch(tmp_path / "data")[0]
        .exists()
    )
    assert "checksum" in caplog.text


def test_xray_images_download_only_when_asked(server, tmp_path, monkeypatch):
    monkeypatch.setattr(chestxray, "LABELS", [])
    monkeypatch.setattr(chestxray, "METADATA", Source(server + "a.csv", {"m.csv": None}))
    monkeypatch.setattr(chestxray, "ARCHIVES", {server + "all.tar.gz": None})
    with pytest.raises(InputError, match="download_images=true"):
        chestxray.ChestXray(data_dir=tmp_path / "data", features="densenet121").files()
    files = chestxray.ChestXray(
        data_dir=tmp_path / "data", features="densenet121", download_images=True
    ).files()
    assert (files[-1] / "a.csv").read_bytes() == b"content"


def test_a_table_from_openml_is_kept_as_a_csv(tmp_path, monkeypatch):
    fetched = sparse.csr_matrix(np.eye(3)), np.array(["a", "b", "a"])
    monkeypatch.setattr("sklearn.datasets.fetch_openml", lambda **options: fetched)
    cases = OpenMLTable(data_dir=tmp_path, folder="t", openml_id=1).table
    assert (
        (cases.x == np.eye(3)).all()
        and list(cases.y) == [0, 1, 0]
        and (tmp_path / "t" / "t.csv").exists()
    )


def test_encoding_resumes_and_repairs_its_cache(tmp_path, caplog):
    inputs, encoded = np.arange(10.0)[:, None], []

    def double(chunk):
        encoded.append(chunk[0, 0])
        if len(encoded) == 2:
            raise KeyboardInterrupt
        return 2 * chunk

    with pytest.raises(KeyboardInterrupt):
        encode_in_chunks("double", double, inputs, tmp_path, 4)
    assert (encode_in_chunks("double", double, inputs, tmp_path, 4) == 2 * inputs).all()
    assert encoded == [0, 4, 4, 8]
    damaged = min(tmp_path.rglob("*.npz"))
    damaged.write_bytes(damaged.read_bytes()[:-30])
    assert (encode_in_chunks("double", double, inputs, tmp_path, 4) == 2 * inputs).all()
    assert len(encoded) == 5 and str(damaged) in caplog.text
