"""The table of operators."""

import json
from collections.abc import Mapping, Sequence

from cpprewrite.engine.results import Operator, size_text
from cpprewrite.report.json import FORMAT_VERSION, witness_record
from cpprewrite.report.markdown import code, prose, table_row
from cpprewrite.report.witnesses import values_text


def verdict_text(operator: Operator) -> str:
    witness = operator.witness
    if witness is None:
        return operator.verdict
    size = f" at {size_text(witness.bytes)}" * bool(witness.bytes)
    return operator.verdict + size + ", with an unusual shape" * witness.is_unusual


def bounds_text(operator: Operator, bounds: Mapping[str, int]) -> str:
    """The declared bounds that a verdict rests on. `bounds` is the config's table."""
    return ", ".join(f"`{key}` <= {bounds[key]:,}" for key in operator.bounds) + " in [bounds]"


def operators_markdown(operators: Sequence[Operator], bounds: Mapping[str, int]) -> str:
    rows = [table_row("Operator", "Verdict", "Witness", "Why", "Defined at"), "|---" * 5 + "|"]
    for operator in operators:
        witness = operator.witness
        shape = [values_text(witness, "`")] if witness else []
        shape += [f"assumes {each}" for each in witness.assumes] if witness else []
        why = [operator.reason]
        why += [f"rests on {bounds_text(operator, bounds)}"] * bool(operator.bounds)
        rows.append(
            table_row(
                code(operator.name),
                verdict_text(operator),
                prose("; ".join(shape)),
                prose("; ".join(why)),
                code(f"{operator.path}:{operator.line}"),
            )
        )
    return "".join(f"{row}\n" for row in rows)


def operators_json(operators: Sequence[Operator]) -> str:
    rows = [
        {
            "name": operator.name,
            "path": operator.path,
            "line": operator.line,
            "kernels": list(operator.kernels),
            "verdict": operator.verdict,
            "witness": witness_record(operator.witness),
            "reason": operator.reason,
            "bounds": list(operator.bounds),
        }
        for operator in operators
    ]
    return json.dumps({"version": FORMAT_VERSION, "operators": rows}, indent=1) + "\n"
