from differential import run_programs


def test_generated_programs_keep_small_results_and_mend_large_ones(tmp_path):
    failures, judged = run_programs(range(40), tmp_path)
    assert not failures, "\n".join(map(str, failures))
    assert judged > 40
