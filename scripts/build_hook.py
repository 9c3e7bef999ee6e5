"""Compiles the source when a clone is installed, as installers do for every other package.

Where PYTHONDONTWRITEBYTECODE is set, as in most containers, each command would otherwise compile it again.
"""

import compileall
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CompileEditable(BuildHookInterface):
    def initialize(self, version, build_data):
        if version == "editable":
            compileall.compile_dir(Path(self.root, "shared"), quiet=2)
