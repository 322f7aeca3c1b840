from differential import run_programs, run_uses
from differential_uses import USES


def test_generated_programs_keep_small_results_and_mend_large_ones(tmp_path):
    failures, judged = run_programs(range(40), tmp_path)
    assert not failures, "\n".join(map(str, failures))
    assert judged > 40


def test_safe_fixes_change_no_result_whatever_the_use(tmp_path):
    seeds = range(100)
    assert len(seeds) >= len(USES)
    failures, edited = run_uses(seeds, tmp_path)
    assert not failures, "\n".join(map(str, failures))
    assert edited > 80
