import pytest

from migrate.core.version import TorchVersion
from migrate.releases.companions.versions import (
    COMPANIONS,
    oldest_for,
    oldest_python,
    pairing_of,
    pairings,
)
from migrate.releases.sets import IN_ORDER, NEWEST


# Each as the wheel's metadata has it.
@pytest.mark.parametrize(
    ("companion", "version", "torch", "is_pinned"),
    [
        ("torchvision", (0, 3, 0), (1, 1), False),
        ("torchvision", (0, 4, 0), (1, 2), True),
        ("torchvision", (0, 4, 2), (1, 3), True),
        ("torchvision", (0, 14, 1), (1, 13), True),
        ("torchvision", (0, 29, 0), (2, 14), True),
        ("torchvision", (0, 29, 2), (2, 14), False),
        ("torchaudio", (0, 7, 2), (1, 7), True),
        ("torchaudio", (2, 0, 2), (2, 0), True),
        ("torchaudio", (2, 11, 1), (2, 11), False),
    ],
)
def test_a_version_requires_its_torch(companion, version, torch, is_pinned):
    assert pairing_of(companion, version)[1:] == (torch, is_pinned)


def test_an_early_torchvision_takes_any_torch():
    assert pairing_of("torchvision", (0, 2, 2)) is None


@pytest.mark.parametrize("companion", COMPANIONS)
def test_the_rows_ascend_and_leave_no_torch_out(companion):
    rows = pairings(companion)
    assert list(rows) == sorted(rows)
    assert [row.torch for row in rows] == sorted(row.torch for row in rows)
    for torch in IN_ORDER:
        assert (oldest_for(companion, torch) is not None) == (torch >= rows[0].torch)


def test_the_companion_of_a_torch():
    assert oldest_for("torchvision", TorchVersion(2, 4)) == (0, 19)
    assert oldest_for("torchvision", TorchVersion(2, 14)) == (0, 29)
    assert oldest_for("torchvision", TorchVersion(2, 15)) == (0, 29, 1)


def test_the_python_of_a_torch():
    assert oldest_python(TorchVersion(1, 4)) is None
    assert oldest_python(TorchVersion(2, 8)) == (3, 9)
    assert oldest_python(NEWEST) == (3, 11)
