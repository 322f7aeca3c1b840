"""Runs one rule over a tree in memory, and checks that it settles and breaks no parse.

python benchmarks/codecheck.py RULE ROOT [PATHS] [--diff FILE]
"""

import argparse
import sys
import time
from pathlib import Path

from cpprewrite.engine.analysis.analysis import Analysis
from cpprewrite.engine.config.settings import Settings
from cpprewrite.engine.fixing.rewriting import rewrite
from cpprewrite.report.diff import unified_diff
from cpprewrite.syntax.tree import SourceFile


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rule")
    parser.add_argument("root", type=Path)
    parser.add_argument("paths", nargs="*", help="relative to the root")
    parser.add_argument("--diff", type=Path, help="write the edits here")
    args = parser.parse_args()

    root = args.root.resolve()
    paths = tuple(root / path for path in args.paths)
    settings = Settings(root, paths, (args.rule,), fixes="all", jobs=1, format_edits=False)
    analysis = Analysis(settings)
    result = rewrite(analysis)
    if args.diff:
        args.diff.write_bytes(unified_diff(result.changes))

    def unparsed(path, data):
        return len(SourceFile(path, data or b"", analysis.profile.dialect).unparsed)

    broken = [
        c.path for c in result.changes if unparsed(c.path, c.after) > unparsed(c.path, c.before)
    ]
    unsettled = [finding for finding in result.remaining if finding.fix]
    print(
        f"{result.report.files_checked} files, {len(result.report.findings)} findings, "
        f"{len(result.applied)} fixes in {len(result.changes)} files, "
        f"{len(result.withdrawn)} withdrawn, {len(unsettled)} left for a second run, "
        f"{len(broken)} files with new parse errors, {time.process_time():.0f} CPU-seconds"
    )
    for line in [*broken, *(f"{f.path}:{f.line}: {f.message}" for f in result.remaining)][:20]:
        print(" ", line)
    return bool(broken or unsettled or result.withdrawn)


if __name__ == "__main__":
    sys.exit(main())
