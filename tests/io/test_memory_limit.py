import pytest

from rmtlearn._core.data import memory


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/", {"memory.max": "500"}),
        ("0::/job/step", {"job/step/memory.max": "max", "job/memory.max": "500"}),
        ("5:cpu:/x\n4:memory:/docker/1f", {"memory/memory.limit_in_bytes": "500"}),
    ],
)
def test_the_limit_of_a_container_counts(tmp_path, monkeypatch, membership, files):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in {"proc/self/cgroup": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    limits = memory._container_limits(tmp_path)
    monkeypatch.setattr(memory, "_container_limits", lambda root: limits)
    assert memory.memory_limit() == 500
