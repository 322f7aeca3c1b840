"""Times an operator's own kernels in several variants, call by call in a shuffled order."""

import random
import re
import statistics
from collections import Counter

import torch
from calling import call, make_inputs
from recipes import Recipe
from torch.profiler import ProfilerActivity, profile

ROUNDS = 15
SEPARATOR = "spin_kernel"  # What `torch.cuda._sleep` launches.


def base_name(signature: str) -> str:
    """A dispatched kernel has more template arguments than its original."""
    match = re.search(r"(\w+)[<(]", signature)
    return match[1] if match else signature


def time_kernels(functions: dict, recipe: Recipe, kernels: set[str]) -> dict[str, dict]:
    """For each kernel: the first variant's microseconds, and each other's median ratio to it.

    A ratio is None where that variant launches no kernel of the name.
    """
    sizes = recipe.at("ordinary")
    inputs = make_inputs(recipe, sizes, "cuda")
    shuffle = random.Random(0).sample
    order = [name for _ in range(ROUNDS) for name in shuffle(list(functions), len(functions))]
    for function in 2 * list(functions.values()):
        call(function, recipe, sizes, inputs)
    torch.cuda.synchronize()
    with profile(activities=[ProfilerActivity.CUDA]) as profiler:
        for variant in order:
            torch.cuda._sleep(1000)
            call(functions[variant], recipe, sizes, inputs)
        torch.cuda.synchronize()
    calls: list[Counter] = []
    events = profiler.profiler.kineto_results.events()
    for event in sorted(events, key=lambda event: event.start_ns()):
        if SEPARATOR in event.name():
            calls.append(Counter())
        elif calls and base_name(event.name()) in kernels:
            calls[-1][base_name(event.name())] += event.duration_ns() / 1000
    rounds = {variant: [] for variant in functions}
    for variant, times in zip(order, calls, strict=True):
        rounds[variant].append(times)

    baseline, *others = functions
    found = {}
    for kernel in rounds[baseline][0]:
        before = [times[kernel] for times in rounds[baseline]]
        ratios = {}
        for variant in others:
            after = [times[kernel] for times in rounds[variant]]
            pairs = zip(after, before, strict=True)
            ratios[variant] = statistics.median(a / b for a, b in pairs) or None
        found[kernel] = {"microseconds": statistics.median(before), "ratios": ratios}
    return found
