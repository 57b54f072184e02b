"""The part of the build that pyproject.toml cannot express."""

from setuptools import find_packages, setup

# The headers' folder is no package in the source tree, so it cannot be found.
setup(packages=[*find_packages(include=["gparray", "gparray.*"]), "gparray._kernels"])
