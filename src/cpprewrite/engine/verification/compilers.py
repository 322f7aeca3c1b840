"""The two things that can compile a unit: libclang, and a command of the user's."""

import os
import re
import shlex
import signal
import subprocess
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

from cpprewrite.engine.verification.probes import fired_probes
from cpprewrite.engine.verification.shadow import Shadow, shadow_of
from cpprewrite.errors import CppRewriteError
from cpprewrite.semantics.clang import adapter
from cpprewrite.semantics.clang.build import Unit

COMMAND_TIMEOUT_SECONDS = 1800
ERROR = "error"

# Warnings that count, by their flag or, for nvcc, their words. The first that matches holds.
_KINDS = {
    "format": re.compile(r"-W(error=)?format(?!-(nonliteral|security))|format string conversion"),
    "braced narrowing": re.compile(r"-W[\w=+-]*narrowing|invalid narrowing conversion"),
    "narrowing": re.compile(
        r"-W(error=)?(shorten-64|(implicit-int-|constant-)?conversion|overflow)|in truncation"
    ),
    "type": re.compile(r"incompatible-(function-)?pointer-types|implicit-function-declaration"),
}
_WARNINGS = ("-Wformat", "-Wimplicit-int-conversion", "-Wshorten-64-to-32", "-Wconstant-conversion")
_PRINTED = re.compile(
    r"^(.+?)(?::(\d+)(?::(\d+))?|\((\d+)(?:,\d+)?\)) ?: (?:(?:fatal|catastrophic) )?"
    r"(error|warning)[^:\n]*: (.*)",
    re.MULTILINE,
)
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")


class Problem(NamedTuple):
    """A compiler's error or warning.

    `path` is relative to the root where it can be. `kind` is ERROR or a kind of warning.
    """

    path: str
    line: int
    column: int
    kind: str
    message: str


@dataclass(frozen=True)
class Outcome:
    """The result of one compilation.

    `failure` tells of a command's bad exit; `trouble`, why there is no answer at all.
    """

    problems: tuple[Problem, ...] = ()
    probes: frozenset[int] = frozenset()
    failure: str = ""
    trouble: str = ""


Compile = Callable[[Unit, Mapping[str, bytes]], Outcome]


@dataclass(frozen=True)
class Libclang:
    root: Path

    @contextmanager
    def session(self) -> Iterator[Compile]:
        yield self._compile

    def _compile(self, unit: Unit, texts: Mapping[str, bytes]) -> Outcome:
        # The project's own warnings matter where it makes errors of them.
        warnings = (*unit.flags.warnings, *_WARNINGS)
        try:
            parse = adapter.parse(self.root, unit, texts, warnings=warnings)
        except adapter.ClangFailure as failure:
            return Outcome(trouble=str(failure))
        problems, probes = [], frozenset[int]()
        for path, line, column, is_error, option, message in parse.diagnostics:
            if fired := fired_probes(message):
                probes |= fired
            elif kind := _kind(option) or (is_error and (option or ERROR)):
                place = _under(self.root, self.root, path)
                problems.append(Problem(place, line, column, kind, message))
        return Outcome(tuple(dict.fromkeys(problems)), probes)


@dataclass(frozen=True)
class UserCommand:
    """Compiles with the user's verify command, in a copy of the tree.

    It runs in the copy of `folder`, or at the root if `folder` is outside the tree.
    """

    root: Path
    command: str
    folder: Path

    @contextmanager
    def session(self) -> Iterator[Compile]:
        with shadow_of(self.root) as shadow:
            yield partial(self._compile, shadow)

    def _compile(self, shadow: Shadow, unit: Unit, texts: Mapping[str, bytes]) -> Outcome:
        shadow.show(texts)
        folder = shadow.place_of(self.folder)
        folder = folder if folder.is_relative_to(shadow.root) else shadow.root
        file = str(shadow.root / unit.path)
        environment = os.environ | {"CPPREWRITE_FILE": file, "LC_MESSAGES": "C", "LANGUAGE": "C"}
        status, output = _run(self._script(shadow, file), folder, environment)
        if status is None:
            return Outcome(trouble=f"the command took more than {COMMAND_TIMEOUT_SECONDS} s")
        if status in (126, 127):
            raise CppRewriteError(f"cannot run the verify command: {_first_line(output)}")
        problems = []
        for path, line, column, other_line, severity, message in _PRINTED.findall(output):
            if kind := _kind(message) or (severity == ERROR and ERROR):
                place = _under(shadow.root, folder, path), int(line or other_line), int(column or 1)
                problems.append(Problem(*place, kind, message.strip()))
        said = _first_line(output.replace(f"{shadow.root}/", ""))
        failure = f"status {status}{': ' * bool(said)}{said}" if status else ""
        return Outcome(tuple(dict.fromkeys(problems)), fired_probes(output), failure)

    def _script(self, shadow: Shadow, file: str) -> str:
        whole_root = rf"(?<![^\s'\"=:,A-Za-z]){re.escape(str(self.root))}(?![^\s'\"/:;,])"
        script = re.sub(whole_root, lambda _: str(shadow.root), self.command)
        if shlex.quote(file) == file:
            return script.replace("{file}", file)
        # The shell does not read the value of a variable as code.
        return re.sub(r"""(["']?)\{file\}\1""", '"$CPPREWRITE_FILE"', script)


def _run(script: str, folder: Path, environment: dict[str, str]) -> tuple[int | None, str]:
    """Runs a shell script. Returns its exit status (None after a timeout) and its output."""
    with TemporaryFile() as output:
        process = subprocess.Popen(
            script,
            shell=True,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            status = process.wait(COMMAND_TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        output.seek(0)
        return status, _COLOUR.sub("", output.read().decode(errors="surrogateescape"))


def _kind(text: str) -> str:
    return next((kind for kind, pattern in _KINDS.items() if pattern.search(text)), "")


def _under(root: Path, folder: Path, path: str) -> str:
    real = Path(os.path.realpath(folder / path))
    top = root.resolve()
    if path and real.is_relative_to(top):
        return real.relative_to(top).as_posix()
    return str(real) if os.path.isabs(path) else path


def _first_line(output: str) -> str:
    lines = output.strip().splitlines() or [""]
    return next((line for line in lines if ERROR in line), lines[0])[:200]
