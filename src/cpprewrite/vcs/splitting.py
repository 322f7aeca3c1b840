"""Turns a rewrite of HEAD into one branch a part, and perhaps into pull requests."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from cpprewrite.engine.analysis.analysis import Analysis
from cpprewrite.engine.config.settings import Settings
from cpprewrite.engine.results import Operator, Rewrite
from cpprewrite.errors import CppRewriteError
from cpprewrite.vcs import grouping, modules, publishing
from cpprewrite.vcs.branches import Branch, Branches
from cpprewrite.vcs.description import Describer, Description
from cpprewrite.vcs.git import Repository
from cpprewrite.vcs.grouping import Caps, Part
from cpprewrite.vcs.head import Head
from cpprewrite.vcs.hunks import hunks_by_file, text_with
from cpprewrite.vcs.operators import OTHER, Users, group_by_operator, users_of
from cpprewrite.vcs.outline import OutlineOf, outlines
from cpprewrite.vcs.plan import Plan, follow, plan_text, read_plan, require_replaceable
from cpprewrite.vcs.units import Unit, find_units
from cpprewrite.vcs.wording import first_few


@dataclass(frozen=True)
class SplitOptions:
    prefix: str = "cpprewrite"
    by: str = "module"
    max_files: int = 30
    max_lines: int = 1000
    save_plan: Path | None = None
    plan: Path | None = None
    dry_run: bool = False
    push: bool = False
    create_prs: bool = False
    remote: str = "origin"
    base: str | None = None
    repo: str | None = None


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:12]


def _scope(settings: Settings, repository: Repository) -> str:
    """A digest of the paths and rules. Runs that differ in it leave each other's branches be."""
    paths = {str(path).removeprefix(str(settings.root)) for path in settings.paths} - {""}
    rules = sorted(settings.select), sorted(settings.ignore)
    return _digest((repository.prefix, sorted(paths), rules))


class Split:
    """One run of `split`.

    Create it before the analysis, so that whatever is bound to fail does so at once. `run` fills
    `parts` and, unless it is a dry run, `branches`. Then `publish` may follow.
    """

    def __init__(self, settings: Settings, options: SplitOptions) -> None:
        self.parts: list[Part] = []
        self.branches: dict[Part, Branch] = {}
        self._notes: list[str] = []
        self._left_out: list[Unit] = []
        self._descriptions: dict[Part, Description] = {}
        self._options = options
        self._caps = Caps(options.max_files, options.max_lines)
        self._repository = repository = Repository(settings.root)
        self._head = Head(repository)
        self._plan = read_plan(options.plan) if options.plan else None
        self._by_operator = "operator" in (options.by, self._plan and self._plan.by)
        self._operators: list[Operator] = []
        self._users: Users = {}
        self._require_usable_options()
        self._base = options.base or self._upstream_name(repository.current_branch())
        if not options.dry_run:
            self._require_prerequisites()

        self._module_of = modules.by_module(settings.modules)
        if options.by == "owners":
            owners = modules.read_codeowners(repository, self._head.commit)
            self._module_of = modules.by_owners(owners, repository.prefix)
        self._scope = _scope(settings, repository)
        self._layout = _digest((options.by, self._caps, dict(settings.modules)))
        self.folder = repository.common_folder / "cpprewrite" / _file_name(options.prefix)
        self._previous = Plan()
        with suppress(CppRewriteError):
            self._previous = read_plan(self.folder / "plan.toml")

    def _require_usable_options(self) -> None:
        options, repository = self._options, self._repository
        if options.by not in ("module", "owners", "operator"):
            raise CppRewriteError(f"`by` must be module, owners or operator, not '{options.by}'")
        if min(options.max_files, options.max_lines) < 1:
            raise CppRewriteError("a part must be allowed at least one file and one line")
        for name in [p.name for p in self._plan.parts] if self._plan else [grouping.BASE]:
            repository.require_branch_name(f"{options.prefix}/{name}")
        current = repository.current_branch()
        if current and current.startswith(f"{options.prefix}/"):
            raise CppRewriteError(f"{current} is checked out; switch to the branch to build on")
        if options.save_plan:
            require_replaceable(options.save_plan)

    def _upstream_name(self, branch: str | None) -> str | None:
        tracked = branch and self._repository.find("config", f"branch.{branch}.merge")
        return tracked.removeprefix("refs/heads/") if tracked else branch

    def _require_prerequisites(self) -> None:
        options = self._options
        self._repository.require_identity()
        if options.push or options.create_prs:
            publishing.require_remote(self._repository, options.remote)
            if count := publishing.unpublished_commits(self._repository):
                self._notes.append(f"the branches also carry your unpushed commits ({count})")
        if options.create_prs:
            self._requests = publishing.PullRequests(self._repository, options.remote, options.repo)
            if not self._base:
                raise CppRewriteError("HEAD is detached; name the branch to merge into with --base")

    def run(self, analysis: Analysis) -> Rewrite:
        self._head.overlay_on(analysis)
        if self._by_operator:
            self._operators = analysis.operators(anywhere=True)
        self._rewrite = result = self._head.rewrite(analysis)
        profile = analysis.profile
        self._arrange(outlines(result, profile.dialect))
        if self._options.save_plan:
            header = {"by": "operator"} if self._by_operator else {}
            self._options.save_plan.write_bytes(plan_text(self.parts, self._label, **header))
        if not self._options.dry_run:
            self._write_branches(Describer(result, profile, profile.dialect, analysis.read))
        result.notes += self._notes
        return self._without_left_out()

    def _without_left_out(self) -> Rewrite:
        """The rewrite, less the fixes that no part of an edited plan takes."""
        whole = self._rewrite
        if not self._left_out:
            return whole
        dropped = {fix for unit in self._left_out for fix in unit.fixes}
        chosen = {hunk for part in self.parts for hunk in part.hunks}
        paths = {hunk.path for hunk in chosen}
        return replace(
            whole,
            changes=[
                replace(change, after=text_with(change, self._hunks[change.path], chosen))
                for change in whole.changes
                if change.path in paths
            ],
            applied=[each for n, each in enumerate(whole.applied) if n not in dropped],
            remaining=whole.remaining + [whole.applied[n].finding for n in sorted(dropped)],
            kernel_costs=[cost for cost in whole.kernel_costs if cost.path in paths],
        )

    def branch_name(self, part: Part) -> str:
        return f"{self._options.prefix}/{part.name}"

    def base_of(self, part: Part) -> str:
        return self.branch_name(part.parent) if part.parent else self._base or "HEAD"

    def _arrange(self, outline: OutlineOf) -> None:
        self._hunks = hunks_by_file(self._rewrite)
        units = find_units(self._rewrite, self._hunks, outline)
        self._users = users_of(units, self._operators, self._rewrite, self._hunks)
        parts = self._as_planned(self._plan, units) if self._plan else self._grouped(units)
        self.parts = grouping.stack(parts, self._needed_by_operators)
        for part in self.parts:
            if not self._plan and self._caps.load(part.units) > 1:
                what = first_few(self._operators_of(part)) if self._is_whole(part) else ""
                self._notes.append(
                    f"{self.branch_name(part)} exceeds a cap, but cannot be divided: "
                    f"{what or self._label(part.units[0])}"
                )

    def _operators_of(self, part: Part) -> list[str]:
        """The operators that need a part's units; those that need the most come first."""
        counts = Counter(name for unit in part.units for name in self._users[unit])
        return sorted(counts, key=lambda name: (-counts[name], name))

    def _needed_by_operators(self, part: Part) -> list[Unit]:
        """All the units that a part's operators need, so they are wholly fixed on its branch."""
        names = self._operators_of(part) if self._is_whole(part) else ()
        return [unit for unit, users in self._users.items() if not users.isdisjoint(names)]

    def _is_whole(self, part: Part) -> bool:
        """Whether the part belongs to particular operators, and so is never divided."""
        is_pool = re.fullmatch(rf"({grouping.BASE}|{OTHER})(-\d+)*", part.name)
        return not is_pool and bool(self._operators_of(part))

    def _grouped(self, units: Sequence[Unit]) -> list[Part]:
        """Groups the units into parts. Each stays in its earlier part, which may be in review."""
        previous, caps = self._previous, self._caps
        if (previous.scope, previous.layout) != (self._scope, self._layout):
            previous = Plan()
        parts, new_units = follow(previous, units)
        known = {part.name: part for part in parts}
        for part in self._new_parts(new_units):
            if part.name in known:
                known[part.name].units += part.units
            else:
                parts.insert(0 if part.name == grouping.BASE else len(parts), part)
        grouping.hoist_needs(parts, units)
        return grouping.divide(parts, caps, known, list(filter(self._is_whole, parts)))

    def _new_parts(self, units: Sequence[Unit]) -> list[Part]:
        if not self._by_operator:
            return grouping.group_by_module(units, self._module_of, self._caps)
        # What is shared depends on all the units, so all are grouped.
        parts, new = group_by_operator(self._users, self._operators, self._caps), set(units)
        for part in parts:
            part.units = [unit for unit in part.units if unit in new]
        return [part for part in parts if part.units]

    def _as_planned(self, plan: Plan, units: Sequence[Unit]) -> list[Part]:
        parts, left_out = follow(plan, units)
        listed = {path: planned.name for planned in plan.parts for path in planned.files}
        pinned = {key for planned in plan.parts for key in planned.keys}
        for part in parts:
            for unit in part.units:
                if unit.key not in pinned and len({listed[path] for path in unit.paths}) > 1:
                    self._notes.append(
                        f"one fix is never divided, so {part.name} has all of {self._label(unit)}"
                    )
        moves = dict(grouping.hoist_needs(parts, units))
        self._notes += [f"{p.name} needs, so it has, {self._label(u)}" for u, p in moves.items()]
        self._left_out = [unit for unit in left_out if unit not in moves]
        if missing := {path for unit in self._left_out for path in unit.paths}:
            self._notes.append(f"the plan leaves out fixes in {first_few(missing)}")
        if idle := sorted(listed.keys() - self._hunks.keys()):
            self._notes.append(f"the plan lists {', '.join(idle)}, where nothing is to be fixed")
        present = {unit.key for unit in units}
        self._notes += [
            f"a fix that the plan gives to {planned.name} no longer exists: {entry}"
            for planned in plan.parts
            for key, entry in planned.keys.items()
            if key not in present
        ]
        self._notes += [f"{p.name} has no fix, so no branch" for p in parts if not p.units]
        return parts

    def _label(self, unit: Unit) -> str:
        if not unit.fixes:
            return f"the new file {unit.paths[0]}"
        first = self._rewrite.applied[unit.fixes[0]]
        more = f", and {len(unit.fixes) - 1} tied to it" * (len(unit.fixes) > 1)
        return f"{first.finding.path}:{first.finding.line}: {first.fix.summary}{more}"

    def _write_branches(self, describer: Describer) -> None:
        """Commits each part and moves the branches.

        Until the last step only unreferenced objects are written, so stopping does no harm.
        """
        self._head.require_as_read(self._rewrite)
        changes = {change.path: change for change in self._rewrite.changes}
        branches = Branches(self._repository, self._options.prefix, self._head.commit)
        for part in self.parts:
            chosen = {hunk for each in part.lineage() for hunk in each.hunks}
            texts = {p: text_with(changes[p], self._hunks[p], chosen) for p in part.paths}
            self._descriptions[part] = description = describer.describe(
                [self._rewrite.applied[fix] for unit in part.units for fix in unit.fixes],
                part.paths,
                name=part.name,
                title=part.title,
                base=self.branch_name(part.parent) if part.parent else "",
                operators=self._operators_of(part),
                is_shared=not self._is_whole(part),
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
        self._notes += [f"{name} is no longer a part; {what}" for name, what in removed.items()]
        self._notes += [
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
