import io
from zipfile import ZipFile

import pytest

from aleator.core.errors import InputError
from aleator.core.files import sha256
from aleator.data.download import fetch
from aleator.data.sources import manifest
from project import ROOT
from servers import closed_url, replying, serve

BUNDLED = manifest({})["concrete_rounded"]
# The same table as a publisher would serve it.
SOURCE = BUNDLED.model_copy(update={"file": "tables/table.zip", "member": "table.csv"})


def zipped(path):
    content = io.BytesIO()
    with ZipFile(content, "w") as archive:
        archive.write(path, SOURCE.member)
    return content.getvalue()


ARCHIVE = zipped(ROOT / "resources/mirror" / BUNDLED.file)


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr("pooch.core.time.sleep", lambda seconds: None)


def download(url, folder, **changes):
    fetch("table", SOURCE.model_copy(update={"url": url} | changes), [], folder / "table.csv")


def test_a_download_survives_a_server_error_and_a_cut_connection(tmp_path):
    with serve(replying((503, b""), (200, ARCHIVE[:999], len(ARCHIVE)), (200, ARCHIVE))) as url:
        download(url, tmp_path)
    assert sha256(tmp_path / "table.csv") == SOURCE.sha256


@pytest.mark.parametrize(
    ("reply", "changes", "message"),
    [
        ((404, b""), {}, r"HTTP 404.*under mirrors"),
        ((200, ARCHIVE[:999], len(ARCHIVE)), {}, "Could not download"),
        ((200, b"<html>Log in</html>"), {}, "not a readable archive"),
        ((200, ARCHIVE), {"member": "other.dat"}, "holds other.dat"),
        ((200, ARCHIVE), {"sha256": "0" * 64}, r"checksum.*sources\.table\.sha256"),
    ],
    ids=["absent", "always cut", "not an archive", "no member", "wrong checksum"],
)
def test_a_bad_download_is_explained_and_leaves_no_file(tmp_path, reply, changes, message):
    with serve(replying(reply)) as url, pytest.raises(InputError, match=message):
        download(url, tmp_path, **changes)
    assert not list(tmp_path.iterdir())


def test_a_mirror_is_used_before_the_network(tmp_path):
    source = SOURCE.model_copy(update={"url": closed_url()})
    (tmp_path / "tables").mkdir()
    (tmp_path / SOURCE.file).write_bytes(ARCHIVE)
    fetch("table", source, [tmp_path / "empty", tmp_path], tmp_path / "table.csv")
    assert sha256(tmp_path / "table.csv") == SOURCE.sha256


def test_a_bundled_file_is_found_whatever_the_mirrors_are(tmp_path):
    source = BUNDLED.model_copy(update={"url": closed_url()})
    fetch("table", source, [tmp_path], tmp_path / "table.csv")
    assert sha256(tmp_path / "table.csv") == BUNDLED.sha256
