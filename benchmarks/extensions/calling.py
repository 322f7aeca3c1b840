"""Loads a variant's operators and calls them on generated inputs."""

import importlib.util
from functools import cache
from pathlib import Path

import torch
from building import library_path, scatter_namespace
from packages import SCATTER, Package
from recipes import Buffer, In, Out, Recipe, Sizes, evaluate


@cache
def library(directory: Path, variant: str, package: Package):
    path = library_path(directory, variant, package)
    if package is SCATTER:
        torch.ops.load_library(path)
        return getattr(torch.ops, scatter_namespace(variant))
    spec = importlib.util.spec_from_file_location(f"{variant}._ext", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def operator(directory: Path, variant: str, recipe: Recipe):
    return getattr(library(directory, variant, recipe.package), recipe.name)


def zeros(buffer: Buffer, sizes: Sizes, device: str) -> torch.Tensor:
    return torch.zeros(buffer.shape(sizes), dtype=getattr(torch, buffer.dtype), device=device)


def make_inputs(recipe: Recipe, sizes: Sizes, device: str) -> dict[str, torch.Tensor]:
    torch.manual_seed(0)
    inputs = {}
    for name, buffer in recipe.parameters.items():
        if isinstance(buffer, In):
            inputs[name] = zeros(buffer, sizes, device)
            if buffer.fill:
                buffer.fill(inputs[name], sizes)
            else:
                inputs[name].normal_()
    return inputs


def call(function, recipe: Recipe, sizes: Sizes, inputs: dict) -> list[torch.Tensor]:
    """The operator's results, in the order of `recipe.results()`."""
    device = next(iter(inputs.values())).device
    arguments = []
    for name, parameter in recipe.parameters.items():
        if name in inputs:
            arguments.append(inputs[name])
        elif isinstance(parameter, Buffer):
            arguments.append(zeros(parameter, sizes, device) if parameter.allocated else None)
        else:
            arguments.append(evaluate(parameter, sizes) if type(parameter) is str else parameter)
    returned = function(*arguments)
    returned = [returned] if isinstance(returned, torch.Tensor) else list(returned or ())
    pairs = zip([*recipe.parameters.values(), *recipe.returns], arguments + returned, strict=True)
    return [tensor for buffer, tensor in pairs if type(buffer) is Out]
