from cpprewrite.cli.console import write_result
from cpprewrite.cli.options import with_settings
from cpprewrite.engine.config.settings import Settings
from cpprewrite.engine.rules.registry import available_rules, selected_rules


@with_settings("select", "ignore", "plugins", "root", "config", paths=False)
def rules(settings: Settings) -> None:
    """List the rules, and whether each is on here."""
    selected = {rule.name for rule in selected_rules(settings)}
    rows = [
        (rule.name, rule.group, "on" if rule.name in selected else "off", rule.doc().split("\n")[0])
        for rule in available_rules(settings)
    ]
    names, groups = (max(len(row[column]) for row in rows) for column in (0, 1))
    write_result(
        "".join(
            f"{name:{names}}  {group:{groups}}  {state:3}  {summary}\n"
            for name, group, state, summary in rows
        )
    )
