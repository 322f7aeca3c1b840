import pytest

from workspace import Workspace


@pytest.fixture(autouse=True)
def cache_folder(tmp_path_factory, monkeypatch):
    """No test reads or fills the user's own cache."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("CPPREWRITE_CACHE_DIR", str(folder))
    return folder


@pytest.fixture
def workspace(tmp_path, monkeypatch, capsysbinary):
    root = tmp_path / "tree"
    root.mkdir()
    return Workspace(root, monkeypatch, capsysbinary)
