"""mmcv's operators in plain PyTorch, where the work at a witness does not split into chunks.

Each takes the inputs by name and the sizes, and gives the results in the recipe's order.
"""

import itertools

import torch
from torch.nn.functional import pad

EPSILON, MOMENTUM = 1e-5, 0.1
BAND_ELEMENTS = 1 << 24


def by_channel(tensor):
    return tensor[None, :, None]


def batch_mean(inputs, sizes):
    return [inputs["input"].mean((0, 2))]


def batch_variance(inputs, sizes):
    return [(inputs["input"] - by_channel(inputs["mean"])).square_().mean((0, 2))]


def batch_output(inputs, sizes):
    mean, variance = inputs["mean"], inputs["var"]
    deviation = (variance + EPSILON).sqrt()
    count = sizes["N"] * sizes["S"] * sizes["group"]
    unbiased = variance * (count / max(count - 1, 1))
    norm = (inputs["input"] - by_channel(mean)).div_(by_channel(deviation))
    output = (norm * by_channel(inputs["weight"])).add_(by_channel(inputs["bias"]))
    return [MOMENTUM * mean, MOMENTUM * unbiased, norm, deviation, output]


def batch_parameter_gradients(inputs, sizes):
    gradient = inputs["grad_output"]
    return [(gradient * inputs["norm"]).sum((0, 2)), gradient.sum((0, 2))]


def batch_input_gradient(inputs, sizes):
    shift = inputs["norm"] * by_channel(inputs["grad_weight"])
    shift.add_(by_channel(inputs["grad_bias"])).div_(-sizes["N"] * sizes["S"])
    return [shift.add_(inputs["grad_output"]).mul_(by_channel(inputs["weight"] / inputs["std"]))]


def correlated(first, second, sizes):
    reach = [sizes[step] * (sizes[count] - 1) for step, count in (("dy", "Y"), ("dx", "X"))]
    margins = [side for each in reversed(reach) for side in (each // 2, each - each // 2)]
    second, planes = pad(second, margins), []
    for y, x in itertools.product(range(sizes["Y"]), range(sizes["X"])):
        moved = second.narrow(2, y * sizes["dy"], sizes["H"]).narrow(3, x * sizes["dx"], sizes["W"])
        plane = pad((first * moved).sum(1), [sizes["pw"]] * 2 + [sizes["ph"]] * 2)
        for axis, side in ((1, "h"), (2, "w")):
            span = sizes[f"d{side}"] * (sizes[f"k{side}"] - 1) + 1
            plane = plane.unfold(axis, span, sizes[f"s{side}"])[..., :: sizes[f"d{side}"]].sum(-1)
        planes.append(plane)
    return torch.stack(planes, 1).unflatten(1, (sizes["Y"], sizes["X"]))


def correlation(inputs, sizes):
    return [correlated(inputs["input1"], inputs["input2"], sizes)]


def correlation_gradients(inputs, sizes):
    images = [inputs[name].detach().requires_grad_() for name in ("input1", "input2")]
    return torch.autograd.grad(correlated(*images, sizes), images, inputs["grad_output"])


def bilinear_corners(y, x, sizes):
    """Each neighbouring pixel's place in its plane, and its share. One outside has no share."""
    height, width = sizes["H"], sizes["W"]
    is_near = (y > -1) & (y < height) & (x > -1) & (x < width)
    top, left = y.detach().floor(), x.detach().floor()
    for down, right in itertools.product((0, 1), repeat=2):
        row, column = top.long() + down, left.long() + right
        is_inside = is_near & (row >= 0) & (row < height) & (column >= 0) & (column < width)
        share = (y - top if down else 1 - (y - top)) * (x - left if right else 1 - (x - left))
        yield (row * width + column) * is_inside, share * is_inside


def deformable(wanted, inputs, sizes):
    """The output, or the gradients of the inputs that are `wanted`, a band of pixels at a time."""
    batch, groups, taps = sizes["N"], sizes["G"], sizes["kh"] * sizes["kw"]
    planes = inputs["input"].view(batch, sizes["DG"], -1, sizes["H"] * sizes["W"])
    rows, columns = inputs["offset"].shape[2:]
    kernel_shape = (groups * sizes["O"], sizes["C"], sizes["kh"], sizes["kw"])
    given = {"weight": planes.new_zeros(kernel_shape)} | inputs
    given["output"] = inputs.get("grad_output", inputs.get("gradOutput"))
    if is_forward := given["output"] is None:
        given["output"] = planes.new_zeros(batch, groups * sizes["O"], rows, columns)
    results = {
        name: given[name] if is_forward else torch.zeros_like(given[name]) for name in wanted
    }

    def part(tensors, name, tap, band):
        if name == "weight":
            return tensors[name].view(groups, sizes["O"], sizes["C"], taps)[..., tap]
        if name == "output":
            return tensors[name].view(batch, groups, sizes["O"], -1)[..., band]
        return tensors[name].view(batch, sizes["DG"], taps, -1, rows * columns)[:, :, tap, :, band]

    step = max(1, BAND_ELEMENTS // (batch * groups * max(sizes["C"], sizes["O"])))
    for start, tap in itertools.product(range(0, rows * columns, step), range(taps)):
        band = slice(start, min(start + step, rows * columns))
        pixels = torch.arange(band.start, band.stop, device=planes.device)
        leaves = {
            name: part(given, name, tap, band).detach().requires_grad_(not is_forward)
            for name in ("weight", "offset", "mask")
            if name in given
        }
        y = pixels // columns * sizes["sh"] - sizes["ph"] + tap // sizes["kw"] * sizes["dh"]
        x = pixels % columns * sizes["sw"] - sizes["pw"] + tap % sizes["kw"] * sizes["dw"]
        down, right = leaves["offset"].split(1, 2)
        sampled, read = 0, []
        for place, share in bilinear_corners(y + down, x + right, sizes):
            place = place.expand(-1, -1, planes.size(2), -1)
            read.append((place, planes.gather(3, place).requires_grad_(not is_forward)))
            sampled = sampled + read[-1][1] * share
        sampled = (sampled * leaves.get("mask", 1)).view(batch, groups, sizes["C"], -1)
        output = torch.einsum("goc,ngcp->ngop", leaves["weight"], sampled)
        if is_forward:
            part(results, "output", tap, band).add_(output)
            continue
        output.backward(part(given, "output", tap, band))
        for name in leaves.keys() & results.keys():
            part(results, name, tap, band).add_(leaves[name].grad)
        for place, values in read if "input" in results else ():
            results["input"].view_as(planes).scatter_add_(3, place, values.grad)
    return list(results.values())
