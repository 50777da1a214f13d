from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CppExtension

setup(
    name="rowsum",
    ext_modules=[
        CppExtension("rowsum", ["csrc/rowsum.cpp"], extra_compile_args=["-O2", "-std=c++14"]),
    ],
    cmdclass={"build_ext": BuildExtension},
)
