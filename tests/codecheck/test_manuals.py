import re

import pytest

from cpprewrite.engine.registry import selected_rules
from cpprewrite.engine.settings import Settings

RULE = "codecheck"


@pytest.mark.parametrize("name", ["magic-number", "member-init", "commented-code"])
def test_the_example_of_a_rule_is_what_it_does(tree, name):
    (rule,) = selected_rules(Settings(tree.root, select=(name,)))
    before, after = re.findall(r"```cpp\n(.*?)```", rule.doc(), re.DOTALL)
    assert (rule.group, rule.default) == ("codecheck", False)
    tree.rule = name
    assert tree.fix(before) == after
    tree.compile()
