"""Runs import-linter over a copy of the package in which each Cython module is a Python one.

import-linter reads only Python, so the copy has just the imports of each .pyx and its .pxd.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
IMPORT = re.compile(r"^(?:from (gparray\S*) c?import (\([^)]*\)|.*))", re.MULTILINE)

with tempfile.TemporaryDirectory() as folder:
    package = Path(folder, "gparray")
    shutil.copytree(ROOT / "gparray", package, ignore=shutil.ignore_patterns("*.so", "*.pyd"))
    for source in package.rglob("*.pyx"):
        paths = (source, source.with_suffix(".pxd"))
        imports = IMPORT.findall("\n".join(path.read_text() for path in paths if path.is_file()))
        lines = [f"from {module} import {names}\n" for module, names in imports]
        source.with_suffix(".py").write_text("".join(lines))
    linter = Path(sys.executable).with_name("lint-imports")
    command = [linter, "--no-cache", "--no-logo", ROOT / "pyproject.toml"]
    sys.exit(subprocess.run(command, cwd=folder).returncode)
