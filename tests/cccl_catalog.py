"""The tables of the cccl3 rule. Bundled rules are no package, so this loads them by path."""

import runpy

from cpprewrite.resources import bundled

CATALOG = runpy.run_path(str(bundled("codemods") / "_cccl3/catalog.py"))["catalog"]()
