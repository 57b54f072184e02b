"""The part of the build that pyproject.toml cannot express: the compiled modules."""

import os
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext

_ADVICE = (
    "Building gparray needs a C compiler and Python's headers, but no CUDA. On Debian or Ubuntu "
    "run `apt install gcc python3-dev`, and on Fedora `dnf install gcc python3-devel`."
)
_DIRECTIVES = {
    "language_level": 3,
    "auto_pickle": False,
    "binding": False,
    "boundscheck": False,
    "cdivision": True,
    "wraparound": False,
}


class BuildExtensions(build_ext):
    def run(self) -> None:
        compiler = os.environ.get("CC") or sysconfig.get_config_var("CC")  # None on Windows.
        if compiler and not shutil.which(shlex.split(compiler)[0]):
            sys.exit(f"The C compiler `{compiler}` was not found. {_ADVICE}")
        if not Path(sysconfig.get_path("include"), "Python.h").is_file():
            sys.exit(f"Python.h was not found. {_ADVICE}")
        self.parallel = self.parallel or os.cpu_count()
        super().run()


flags = ["/std:c11", "/experimental:c11atomics"] if sys.platform == "win32" else ["-O2", "-g0"]
extension = Extension("*", ["gparray/**/*.pyx"], extra_compile_args=flags)
setup(
    # The kernels' folder is no package in the source tree, so it cannot be found.
    packages=[*find_packages(include=["gparray", "gparray.*"]), "gparray._kernels"],
    ext_modules=cythonize([extension], build_dir="build/cython", compiler_directives=_DIRECTIVES),
    cmdclass={"build_ext": BuildExtensions},
)
