"""Helpers for tests that write a small tree, rewrite it, then compile and run the result."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cpprewrite.engine.analysis.analysis import Analysis
from cpprewrite.engine.config.settings import Settings
from cpprewrite.engine.fixing.rewriting import rewrite

NVCC = shutil.which("nvcc") or shutil.which("nvcc", path="/usr/local/cuda/bin")
needs_nvcc = pytest.mark.skipif(not NVCC, reason="nvcc is not installed")


def write_tree(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return root


def analysis_of(root, **settings):
    return Analysis(Settings(root, **{"fixes": "all", "jobs": 1, "cache": False} | settings))


def apply_fixes(root, **settings):
    """Rewrites the tree in place, and checks that a second run would change nothing."""
    result = rewrite(analysis_of(root, **settings))
    write_tree(root, {change.path: change.after for change in result.changes})
    assert rewrite(analysis_of(root, **settings)).changes == []
    return result


def run_cli(*arguments, cwd, **options):
    program = Path(sys.executable).with_name("cpprewrite")
    return subprocess.run([program, *arguments], cwd=cwd, capture_output=True, **options)
