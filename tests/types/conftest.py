import pytest

from cpprewrite.semantics.project.lookups import MemoryIndex
from cpprewrite.semantics.project.profile import Profile
from cpprewrite.semantics.project.symbols import summarize
from cpprewrite.semantics.project.view import Project, ProjectView
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax import shapes


def described(type_):
    if not type_.is_integer:
        return str(type_) if type_.is_known else "?"
    return f"{'i' if type_.signed else 'u'}{type_.bits}"


@pytest.fixture
def facts_of(tmp_path):
    def run(files, additions=None):
        overlay = {path: text.encode() for path, text in files.items()}
        project = Project(tmp_path, Profile(additions=additions), MemoryIndex({}), overlay)
        project.index = MemoryIndex({path: summarize(project.parse(path)) for path in files})
        return Facts(ProjectView(project))

    return run


@pytest.fixture
def mistyped(facts_of):
    """Each `is("i64", expression)` in a.cc whose expression gets another type, with that type."""

    def run(source, headers=None, additions=None):
        facts = facts_of({"a.cc": source, **(headers or {})}, additions)
        nodes = facts.view.open("a.cc").root.walk()
        claims = [shapes.arguments(node) for node in nodes if shapes.callee_name(node) == "is"]
        assert len(claims) == source.count('is("')
        found = [(want, node, described(facts.type_of(node))) for want, node in claims]
        return [f"{node!r}: {type_}" for want, node, type_ in found if want.code != f'"{type_}"']

    return run
