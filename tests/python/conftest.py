import pytest

pytest.register_assert_rewrite("program")


def pytest_configure(config):
    config.addinivalue_line("markers", "huge: needs 9 GiB of disk, and runs only with -m huge")
    config.option.markexpr = config.option.markexpr or "not huge"


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """An empty working directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
