"""A small extension, for the tests of `migrate stable`."""

SETUP = """\
from setuptools import setup
from torch.utils.cpp_extension import CppExtension

setup(ext_modules=[CppExtension("ext", ["ext.cpp"])])
"""
PORTABLE = """\
#include <torch/extension.h>

float first(torch::Tensor x) {
  TORCH_CHECK(x.numel() > 0, "x is empty");
  return x.accessor<float, 1>()[0];
}
"""
BINDING = 'PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("first", &first); }\n'
BLOCKED = "#include <torch/extension.h>\n\nat::Tensor twice(at::Tensor x) { return x * 2; }\n"
PORT = ("stable", "--unsafe-fixes", "--target-torch", "2.14")
TARGET = '("TORCH_TARGET_VERSION", "0x020e000000000000")'


def all_files(project):
    return {path: path.read_bytes() for path in project.root.rglob("*") if path.is_file()}
