"""The table of the stable ABI's names, and how `scripts/add-release` reads them from headers."""

import pytest

from migrate.core.version import TorchVersion
from migrate.releases import stable
from migrate.releases.sets import NEWEST
from tools.add_release.stable_names import names_in, record

OLD = """\
HIDDEN_NAMESPACE_BEGIN(torch, stable)
class Tensor {
  int64_t dim() const { return helper(1); }
};
namespace detail { void hidden(); }
HIDDEN_NAMESPACE_END(torch, stable)
"""
NEW = """\
#define STD_NEW_CHECK(x) x
namespace torch::stable {
template <typename T = int> T late_but_for_all();
#if TORCH_FEATURE_VERSION >= TORCH_VERSION_2_11_0
inline Tensor guarded(const Tensor& self) { return self; }
#endif
}
"""


def recorded(folder, releases):
    table = folder / "stable.json"
    for minor, text in releases:
        header = folder / str(minor) / "torch/csrc/stable/tensor_struct.h"
        header.parent.mkdir(parents=True, exist_ok=True)
        header.write_text(text)
        record(table, TorchVersion(2, minor), folder / str(minor))
    return table


def test_a_name_has_its_first_release_and_its_lowest_target(tmp_path):
    names = stable.read_names(recorded(tmp_path, [(10, OLD), (12, OLD + NEW)]))
    found = {name: (str(row.shipped), str(row.target)) for name, row in names.items()}
    assert found == {
        "torch/csrc/stable/tensor_struct.h": ("2.10", "2.9"),
        "torch::stable::Tensor": ("2.10", "2.9"),
        "torch::stable::Tensor::dim": ("2.10", "2.9"),
        "STD_NEW_CHECK": ("2.12", "2.9"),
        "torch::stable::late_but_for_all": ("2.12", "2.9"),
        "torch::stable::guarded": ("2.12", "2.11"),
    }
    assert names["torch::stable::Tensor"].header == "torch/csrc/stable/tensor.h"


def test_releases_may_come_in_any_order(tmp_path):
    old, new = (10, OLD), (12, OLD + NEW)
    in_order = recorded(tmp_path / "a", [old, new]).read_bytes()
    assert recorded(tmp_path / "b", [new, old, new]).read_bytes() == in_order


@pytest.mark.torch
def test_the_table_has_every_name_of_the_installed_torch(torch_include):
    installed = names_in(torch_include, NEWEST)
    assert len(installed) > 500
    for name, row in installed.items():
        assert stable.names()[name].target <= row.target, name
