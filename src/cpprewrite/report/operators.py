"""The table of operators."""

import json
from collections.abc import Sequence

from cpprewrite.engine.results import Operator
from cpprewrite.report.json import FORMAT_VERSION, witness_record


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
