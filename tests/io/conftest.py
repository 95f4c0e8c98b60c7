import pytest

from rmtlearn.io import read_table


@pytest.fixture
def read(tmp_path):
    """Save text or bytes as a file, and read it as a table."""

    def save_and_read(contents, name="a.csv", **options):
        data = contents.encode() if isinstance(contents, str) else contents
        (tmp_path / name).write_bytes(data)
        return read_table(tmp_path / name, **options)

    return save_and_read
