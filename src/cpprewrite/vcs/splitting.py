"""Turns a rewrite of HEAD into one branch a part, and perhaps into pull requests."""

import hashlib
import os
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from cpprewrite.engine.results import FileChange, Finding, Rewrite
from cpprewrite.errors import CppRewriteError
from cpprewrite.semantics.profile import Profile
from cpprewrite.syntax.tree import SOURCE_SUFFIXES
from cpprewrite.vcs import grouping, modules, publishing
from cpprewrite.vcs.branches import Branch, Branches
from cpprewrite.vcs.description import Describer, Description
from cpprewrite.vcs.git import Repository
from cpprewrite.vcs.grouping import Caps, Part
from cpprewrite.vcs.hunks import hunks_by_file, text_with
from cpprewrite.vcs.plan import Plan, follow, plan_text, read_plan
from cpprewrite.vcs.remarks import split_summary
from cpprewrite.vcs.units import Unit, find_units
from cpprewrite.vcs.wording import some


@dataclass(frozen=True)
class SplitOptions:
    """`scope` stands for what is fixed: runs that differ in it leave each other's branches be."""

    prefix: str
    caps: Caps
    by: str = "module"
    modules: Mapping[str, Sequence[str]] = field(default_factory=dict)
    scope: str = ""
    plan: Path | None = None
    dry_run: bool = False
    push: bool = False
    create_prs: bool = False
    remote: str = "origin"
    base: str | None = None
    repo: str | None = None


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:12]


class Split:
    """Made before the analysis, so that whatever is bound to fail does so at once."""

    def __init__(self, root: Path, options: SplitOptions) -> None:
        self._options = options
        self._repository = repository = Repository(root)
        self._head = repository.settled_head()
        self._committed = repository.entries(self._head)
        self._uncommitted = {p for p in repository.uncommitted() if p.endswith(SOURCE_SUFFIXES)}
        self._out_of_reach: set[str] = set()
        repository.require_branch_name(f"{options.prefix}/{grouping.BASE}")
        current = repository.current_branch()
        if current and current.startswith(f"{options.prefix}/"):
            raise CppRewriteError(f"{current} is checked out; switch to the branch to build on")
        self.base = options.base or self._upstream_name(current)
        self._module_of = modules.by_module(options.modules)
        if options.by == "owners":
            owners = modules.read_codeowners(repository, self._head)
            self._module_of = modules.by_owners(owners, repository.prefix)
        self._scope = _digest((repository.prefix, options.scope))
        self._layout = _digest((options.by, options.caps, dict(options.modules)))
        self._plan = read_plan(options.plan) if options.plan else None
        for planned in self._plan.parts if self._plan else ():
            repository.require_branch_name(f"{options.prefix}/{planned.name}")
        self.folder = repository.common_folder / "cpprewrite" / _file_name(options.prefix)
        self._previous = Plan()
        with suppress(CppRewriteError):
            self._previous = read_plan(self.folder / "plan.toml")
        self.parts: list[Part] = []
        self.notes: list[str] = []
        self.branches: dict[Part, Branch] = {}
        self._descriptions: dict[Part, Description] = {}
        if not options.dry_run:
            self._require_means()

    def _upstream_name(self, branch: str | None) -> str | None:
        tracked = branch and self._repository.find("config", f"branch.{branch}.merge")
        return tracked.removeprefix("refs/heads/") if tracked else branch

    def _require_means(self) -> None:
        options = self._options
        self._repository.require_identity()
        if options.push or options.create_prs:
            publishing.require_remote(self._repository, options.remote)
            if count := publishing.unpublished_commits(self._repository):
                self.notes.append(f"the branches also carry your unpushed commits ({count})")
        if options.create_prs:
            self._requests = publishing.PullRequests(self._repository, options.remote, options.repo)
            if not self.base:
                raise CppRewriteError("HEAD is detached; name the branch to merge into with --base")

    def committed_texts(self) -> dict[str, bytes]:
        """What to lay over the working tree to make it HEAD. An untracked file counts as empty."""
        if self._uncommitted:
            self.notes.append(
                f"the parts are built from HEAD, without your uncommitted changes to "
                f"{some(self._uncommitted)}"
            )
        root = self._repository.root
        if deleted := {path for path in self._uncommitted if not os.path.lexists(root / path)}:
            self.notes.append(f"not searched, being deleted in the working tree: {some(deleted)}")
        return {
            path: self._repository.checked_out(self._head, path) if path in self._committed else b""
            for path in sorted(self._uncommitted)
            if not (root / path).is_symlink()
        }

    def can_commit(self, finding: Finding) -> bool:
        """Whether the fix keeps clear of links, submodules and ignored files."""
        outside = {
            path
            for path in (finding.fix.paths if finding.fix else ())
            if not self._committed.get(path, ("",))[0].startswith("100")
            and path not in self._uncommitted
            and os.path.lexists(self._repository.root / path)
        }
        self._out_of_reach |= outside
        return not outside

    def branch_name(self, part: Part) -> str:
        return f"{self._options.prefix}/{part.name}"

    def base_of(self, part: Part) -> str:
        return self.branch_name(part.parent) if part.parent else self.base or "HEAD"

    def arrange(self, rewrite: Rewrite, profile: Profile) -> None:
        """Works out `parts`. Changes nothing."""
        if self._out_of_reach:
            self.notes.append(
                f"left out the fixes that edit {some(self._out_of_reach)}: "
                "not among this repository's committed files"
            )
        self._rewrite = replace(rewrite, changes=self._against_head(rewrite))
        self._profile = profile
        self._hunks = hunks_by_file(self._rewrite)
        units = find_units(self._rewrite, self._hunks, profile.dialect)
        parts = self._as_planned(self._plan, units) if self._plan else self._grouped(units)
        self.parts = grouping.stack(parts)
        for part in self.parts:
            if not self._plan and self._options.caps.load(part.units) > 1:
                self.notes.append(
                    f"{self.branch_name(part)} exceeds a cap, but cannot be divided: "
                    f"{self._label(part.units[0])}"
                )

    def _against_head(self, rewrite: Rewrite) -> list[FileChange]:
        """An untracked header that the fixes include, as `apply` may have left, is a new file."""
        untracked = self._uncommitted - self._committed.keys()
        changes = {
            change.path: replace(change, before=None) if change.path in untracked else change
            for change in rewrite.changes
        }
        added = b"".join(edit.text for each in rewrite.applied for edit in each.fix.edits)
        for path in sorted(untracked - changes.keys()):
            name = os.fsencode(posixpath.basename(path))
            if any(lead + name + b'"' in added for lead in (b'#include "', b"/")):
                changes[path] = FileChange(path, None, (self._repository.root / path).read_bytes())
        return list(changes.values())

    def _grouped(self, units: Sequence[Unit]) -> list[Part]:
        """Fixes stay in the parts that they had last time, since those may be under review."""
        previous, caps = self._previous, self._options.caps
        if (previous.scope, previous.layout) != (self._scope, self._layout):
            previous = Plan()
        parts, new_units = follow(previous, units)
        known = {part.name: part for part in parts}
        for part in grouping.group_by_module(new_units, self._module_of, caps):
            if part.name in known:
                known[part.name].units += part.units
            else:
                parts.insert(0 if part.name == grouping.BASE else len(parts), part)
        grouping.settle(parts, units)
        return grouping.divide(parts, caps, known)

    def _as_planned(self, plan: Plan, units: Sequence[Unit]) -> list[Part]:
        parts, left_out = follow(plan, units)
        listed = {path: planned.name for planned in plan.parts for path in planned.files}
        pinned = {key for planned in plan.parts for key in planned.keys}
        for part in parts:
            for unit in part.units:
                if unit.key not in pinned and len({listed[path] for path in unit.paths}) > 1:
                    self.notes.append(
                        f"one fix is never divided, so {part.name} has all of {self._label(unit)}"
                    )
        moves = dict(grouping.settle(parts, units))
        self.notes += [f"{p.name} needs, so it has, {self._label(u)}" for u, p in moves.items()]
        if missing := {path for unit in left_out if unit not in moves for path in unit.paths}:
            self.notes.append(f"the plan leaves out fixes in {some(missing)}")
        if idle := listed.keys() - self._hunks.keys():
            self.notes.append(f"the plan lists {some(idle)}, where nothing is to be fixed")
        return parts

    def _label(self, unit: Unit) -> str:
        if not unit.fixes:
            return f"the new file {unit.paths[0]}"
        first = self._rewrite.applied[unit.fixes[0]]
        summary = split_summary(first.fix.summary)[0]
        more = f", and {len(unit.fixes) - 1} tied to it" * (len(unit.fixes) > 1)
        return f"{first.finding.path}:{first.finding.line}: {summary}{more}"

    def save_plan(self, file: Path) -> None:
        file.write_bytes(plan_text(self.parts, self._label))

    def write_branches(self) -> None:
        """Until the last step only unreferenced objects are written, so stopping does no harm."""
        repository, changes = self._repository, {c.path: c for c in self._rewrite.changes}
        as_read = {path: c.before for path, c in changes.items() if c.before is not None}
        if stale := repository.differing(self._head, repository.tree_with(self._head, as_read)):
            raise CppRewriteError(
                f"{some(stale)}: not the same as in HEAD, though git shows no change; "
                "look for an edit made just now, --assume-unchanged, or unnormalised line ends"
            )
        branches = Branches(repository, self._options.prefix, self._head)
        describer = Describer(self._rewrite, self._profile)
        for part in self.parts:
            chosen = {hunk for each in part.lineage() for hunk in each.hunks}
            texts = {p: text_with(changes[p], self._hunks[p], chosen) for p in part.paths}
            self._descriptions[part] = description = describer.describe(
                [self._rewrite.applied[fix] for unit in part.units for fix in unit.fixes],
                part.paths,
                name=part.name,
                title=part.title,
                base=self.branch_name(part.parent) if part.parent else "",
            )
            name = self.branch_name(part)
            below = self.branches[part.parent] if part.parent else None
            self.branches[part] = branches.set(name, below, texts, description.commit_message)
        gone = self._previous.parts if self._previous.scope == self._scope else ()
        removed = branches.remove(
            (f"{self._options.prefix}/{part.name}" for part in gone),
            {branch.name for branch in self.branches.values()},
        )
        self.folder.mkdir(parents=True, exist_ok=True)
        branches.write()
        self.notes += [f"{name} is no longer a part; {what}" for name, what in removed.items()]
        self.notes += [
            f"rebase {branch.name} yourself; its part is now the commit {branch.commit[:10]}"
            for branch in self.branches.values()
            if not branch.is_current
        ]
        self._remember()

    def _remember(self) -> None:
        for old in self.folder.glob("*.md"):
            old.unlink()
        for part, description in self._descriptions.items():
            body = description.body.encode(errors="replace")
            (self.folder / f"{_file_name(part.name)}.md").write_bytes(body)
        draft = self.folder / f"plan.{os.getpid()}"
        draft.write_bytes(
            plan_text(self.parts, self._label, scope=self._scope, layout=self._layout)
        )
        draft.replace(self.folder / "plan.toml")

    def publish(self) -> Iterator[str]:
        """Pushes, and opens pull requests, as far as the options ask. Yields a line a branch."""
        options = self._options
        if not self.parts or not (options.push or options.create_prs):
            return
        held = publishing.push(self._repository, options.remote, list(self.branches.values()))
        for part, branch in self.branches.items():
            if branch.name in held:
                outcome = f"not pushed: {held[branch.name]}"
            elif not options.create_prs:
                outcome = f"is on {options.remote}"
            else:
                text, record = self._descriptions[part], f"{_file_name(part.name)}.sent"
                outcome = self._requests.open(
                    branch, self.base_of(part), text, self.folder / record
                )
            yield f"{branch.name}: {outcome}"


def _file_name(name: str) -> str:
    return name.replace("%", "%25").replace("/", "%2F")
