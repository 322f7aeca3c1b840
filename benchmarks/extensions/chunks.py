"""Cuts a problem into chunks that are small enough for 32-bit code."""

import math
import random

from recipes import Buffer, Recipe, Sizes, evaluate, factors_of

CHUNK_ELEMENTS = 1 << 27
# Leaves room for the last step of a grid-stride loop.
SAFE_ELEMENTS = (1 << 31) - (1 << 22)
GRID_LIMIT = 65535
MOST_CHUNKS = 64
# A result that is a sum over the chunks needs them all.
MOST_SUMMED_CHUNKS = 512

Chunk = dict[str, range]


def chunk_sizes(recipe: Recipe, sizes: Sizes) -> Sizes:
    small = sizes | recipe.in_chunks
    splits = recipe.splits.split()
    small |= {name: min(small[name], GRID_LIMIT) for name in splits if not recipe.reference}

    def halved(name: str) -> Sizes:
        return {**small, name: -(-small[name] // 2)}

    def weight(trial: Sizes) -> int:
        return sum(buffer.numel(trial) for buffer in recipe.buffers())

    while splits and (
        recipe.largest(small) > CHUNK_ELEMENTS or all(small[n] == sizes[n] for n in splits)
    ):
        best = min(map(halved, splits), key=weight)
        if weight(best) > 0.9 * weight(small):
            break
        small = best
    return small


def has_reference(recipe: Recipe, sizes: Sizes) -> bool:
    small = chunk_sizes(recipe, sizes)
    stored = max(buffer.numel(small) for buffer in recipe.buffers() if buffer.allocated)
    return bool(recipe.reference) or (small != sizes and stored <= SAFE_ELEMENTS)


def chunks_of(recipe: Recipe, sizes: Sizes) -> tuple[list[Chunk], bool]:
    """The chunks, last first, and whether they are all. A sample has the last and the first."""
    small = chunk_sizes(recipe, sizes)
    counts = {name: -(-sizes[name] // small[name]) for name in recipe.splits.split()}
    total = math.prod(counts.values())
    numbers = range(total)
    cut = [name for name, count in counts.items() if count > 1]
    is_summed = not all(out.uses(name) for out in recipe.results() for name in cut)
    is_whole = total <= (MOST_SUMMED_CHUNKS if is_summed else MOST_CHUNKS)
    if not is_whole:
        numbers = [0, total - 1, *random.Random(0).sample(range(1, total - 1), MOST_CHUNKS // 2)]
    chunks = []
    for number in sorted(numbers, reverse=True):
        chunk = {}
        for name, count in counts.items():
            number, place = divmod(number, count)
            if count > 1:
                chunk[name] = range(sizes[name])[place * small[name] : (place + 1) * small[name]]
        chunks.append(chunk)
    return chunks, is_whole


def window(buffer: Buffer, sizes: Sizes, chunk: Chunk) -> tuple[slice, ...]:
    """A chunk's part of a tensor. A size that splits is the first factor of its axis."""
    slices = []
    for axis in buffer.axes.split():
        name = factors_of(axis)[0]
        if name in chunk:
            step = evaluate(axis, {**sizes, name: 1})
            slices.append(slice(chunk[name].start * step, chunk[name].stop * step))
        else:
            slices.append(slice(None))
    return tuple(slices)


def memory_needed(recipe: Recipe, sizes: Sizes) -> int:
    """For the operator, its reference and the CUDA context."""
    small = chunk_sizes(recipe, sizes)
    cut = [name for name in recipe.splits.split() if small[name] < sizes[name]]
    sums = sum(out.bytes(sizes) for out in recipe.results() if not all(map(out.uses, cut)))
    reference = 2 * recipe.bytes(small) if has_reference(recipe, sizes) else 0
    return recipe.bytes(sizes) + sums + reference + (2 << 30)
