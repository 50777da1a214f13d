from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CppExtension

setup(
    name="rows",
    ext_modules=[CppExtension("rows", ["rows.cpp"])],
    cmdclass={"build_ext": BuildExtension},
)
