"""Checks and rewrites the whole of Paddle's header tree, and reports what that covers and costs.

python benchmarks/paddle_tree.py
"""

import shutil
import subprocess
import tempfile
from pathlib import Path

from corpora import paddle_headers
from cpprewrite.semantics.project.profile import Profile
from cpprewrite.syntax.tree import SourceFile
from measuring import CPPREWRITE, measured

DIALECT = Profile("paddle").dialect


def coverage(path: Path) -> tuple[int, int]:
    """The bytes of function bodies that parse, and all the bytes that do not."""
    file = SourceFile(path.name, path.read_bytes(), DIALECT)
    analysed, pending = 0, [file.root]
    while pending:
        node = pending.pop()
        if node.kind == "compound_statement":
            gaps = (min(end, node.end) - max(start, node.start) for start, end in file.unparsed)
            analysed += node.end - node.start - sum(gap for gap in gaps if gap > 0)
        else:
            pending += node.children
    return analysed, sum(end - start for start, end in file.unparsed)


def gap_count(path: Path) -> int:
    return len(SourceFile(path.name, path.read_bytes(), DIALECT).unparsed)


def main() -> None:
    original = paddle_headers()
    headers = sorted(original.rglob("*.h"))
    analysed, unparsed = map(sum, zip(*map(coverage, headers), strict=True))
    print(
        f"{len(headers):,} headers: {analysed / (analysed + unparsed):.1%} of body bytes analysed"
    )
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        root = shutil.copytree(original, scratch / "tree")

        def run(title: str, *arguments: str) -> bytes:
            done = measured(CPPREWRITE, *arguments, "--root", ".", cwd=root, scratch=scratch)
            print(f"{title}: {done.cpu:.1f} CPU s, {done.wall:.1f} s, {done.megabytes:.0f} MB")
            print(done.stderr.decode().strip())
            return done.stdout

        run("check", "check", "--no-cache")
        patch = run("diff", "diff", "--fixes", "all", "--no-cache")
        subprocess.run(["git", "apply"], input=patch, cwd=root, check=True)
        pairs = ((path, root / path.relative_to(original)) for path in headers)
        changed = [(old, new) for old, new in pairs if old.read_bytes() != new.read_bytes()]
        broken = [new.name for old, new in changed if gap_count(new) > gap_count(old)]
        print(f"{len(changed)} headers changed; new parse errors: {broken or 'none'}")
        again = run("second diff", "diff", "--fixes", "all")
        print(f"the second diff has {len(again.splitlines())} lines")


if __name__ == "__main__":
    main()
