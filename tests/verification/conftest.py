import json
from pathlib import Path

import pytest

from cpprewrite.engine.fixing.rewriting import rewrite
from support import analysis_of, write_tree

RULES = Path(__file__).with_name("blunt_rules.py")


@pytest.fixture
def blunt(tmp_path):
    """Writes a tree and rewrites it with the blunt rules. `built` maps files to their flags."""

    def run(files, built=None, approve=None, **settings):
        write_tree(tmp_path, files)
        if built:
            entries = [
                {"directory": str(tmp_path), "file": file, "command": f"c++ {flags} -c {file}"}
                for file, flags in built.items()
            ]
            (tmp_path / "compile_commands.json").write_text(json.dumps(entries))
        analysis = analysis_of(tmp_path, plugins=(RULES,), select=("blunt", "follow"), **settings)
        result = rewrite(analysis, approve)
        result.after = {change.path: change.after for change in result.changes}
        result.verdicts = {fix.finding.message: fix.verification for fix in result.applied}
        result.reasons = {each.finding.message: each.reason for each in result.withdrawn}
        return result

    return run
