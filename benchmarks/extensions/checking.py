"""Runs an operator once, and judges its results against a reference."""

import re
from collections.abc import Callable
from typing import NamedTuple

import torch
from calling import call, make_inputs, zeros
from chunks import chunk_sizes, chunks_of, has_reference, window
from recipes import Recipe, Sizes

# Of a result's largest value. Atomic additions come in any order.
TOLERANCE = 2e-3
# What CUDA or PyTorch says of a value that has already wrapped. That is no clear refusal.
FAULT = re.compile(
    "CUDA error|CUBLAS_STATUS|negative dimension|invalid for input of size|invalid shape"
    "|non-negative|size calculation overflowed|INTERNAL ASSERT FAILED.*(aten|c10)/"
)


class Outcome(NamedTuple):
    # right, wrong, crashed or refused; or no verdict: unchecked, timeout, no room, error.
    kind: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.kind}: {self.detail}" if self.detail else self.kind


def first_line(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0][:200]


def mismatches(actual: torch.Tensor, expected: torch.Tensor) -> int:
    if not expected.is_floating_point():
        return int(actual.ne(expected).count_nonzero())
    allowed = TOLERANCE * torch.linalg.vector_norm(expected, float("inf"))
    if not allowed.isfinite():
        raise ValueError("its values are not finite")
    return actual.numel() - int((actual - expected).abs_().le(allowed).count_nonzero())


def compare(recipe: Recipe, sizes: Sizes, inputs: dict, results: list, original) -> Outcome:
    buffers = recipe.results()
    for buffer, result in zip(buffers, results, strict=True):
        if list(result.shape) != buffer.shape(sizes):
            return Outcome("wrong", f"a result has the shape {list(result.shape)}")
    if not has_reference(recipe, sizes):
        return Outcome("unchecked", "this shape does not split into small chunks")
    chunks, complete = chunks_of(recipe, sizes)
    sums = {}
    informative = False

    def difference(number, actual, expected):
        nonlocal informative
        informative |= bool(expected.any())
        count = mismatches(actual, expected)
        return count and Outcome("wrong", f"{count} of {actual.numel()} values of result {number}")

    for chunk in chunks:
        small = chunk_sizes(recipe, sizes) | {name: len(part) for name, part in chunk.items()}
        parts = {
            name: tensor[window(recipe.parameters[name], sizes, chunk)].contiguous()
            for name, tensor in inputs.items()
        }
        windows = [window(buffer, sizes, chunk) for buffer in buffers]
        actual = [result[part] for result, part in zip(results, windows, strict=True)]
        if recipe.comparable:
            actual = recipe.comparable(parts, actual)
        if recipe.reference:
            expected = recipe.reference(parts, small)
        else:
            expected = call(original, recipe, small, parts)
        for number, buffer in enumerate(buffers):
            if all(map(buffer.uses, chunk)):
                if wrong := difference(number, actual[number], expected[number]):
                    return wrong
            elif complete:
                if number not in sums:
                    sums[number] = zeros(buffer, sizes, results[number].device)
                sums[number][windows[number]] += expected[number]
    for number, total in sums.items():
        pieces = (tensor.reshape(-1).split(1 << 27) for tensor in (results[number], total))
        for actual, expected in zip(*pieces, strict=True):
            if wrong := difference(number, actual, expected):
                return wrong
    if not informative:
        return Outcome("unchecked", "the reference is all zeros")
    return Outcome("right", "" if complete else f"in a sample of {len(chunks)} chunks")


def checksums(inputs: dict) -> list[str]:
    return [repr(tensor.sum(dtype=tensor.dtype).item()) for tensor in inputs.values()]


def check(
    function,
    original,
    recipe: Recipe,
    sizes: Sizes,
    device: str = "cuda",
    announce: Callable[[str], None] = lambda phase: None,
) -> Outcome:
    """Only what goes wrong in the phase `operator` counts against the operator."""
    phase = "inputs"
    try:
        inputs = make_inputs(recipe, sizes, device)
        before = checksums(inputs)
        announce(phase := "operator")
        results = call(function, recipe, sizes, inputs)
        # This also waits for the kernels, and raises a launch error that the operator ignored.
        if checksums(inputs) != before:
            return Outcome("wrong", "it wrote over its inputs")
        announce(phase := "reference")
        return compare(recipe, sizes, inputs, results, original)
    except Exception as error:
        if isinstance(error, torch.OutOfMemoryError) or "out of memory" in str(error):
            return Outcome("no room", first_line(error)[:60])
        if phase != "operator":
            return Outcome("error", f"in the {phase}: {first_line(error)}")
        if isinstance(error, TypeError):
            return Outcome("error", "the binding does not take these arguments")
        return Outcome("crashed" if FAULT.search(str(error)) else "refused", first_line(error))
