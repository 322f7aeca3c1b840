"""Valid values for inputs. Indices and boxes always reach the last element of what they index."""

import torch
from recipes import evaluate


def uniform(low, high):
    return lambda tensor, sizes: tensor.uniform_(low, high)


def signs(tensor, sizes):
    tensor.random_(0, 2).mul_(2).sub_(1)


def bits(tensor, sizes):
    tensor.random_(0, 2)


def indices(limit):
    def fill(tensor, sizes):
        count = min(evaluate(limit, sizes), torch.iinfo(tensor.dtype).max)
        tensor.random_(0, count)
        tensor.view(-1)[-1] = count - 1

    return fill


def spread(count, limit, device):
    """`count` sorted indices that end at `limit - 1`."""
    steps = torch.arange(1, count + 1, device=device)
    return steps.mul_(limit).sub_(1).floor_divide_(count)


def sorted_indices(limit):
    def fill(tensor, sizes):
        tensor.copy_(spread(tensor.size(-1), sizes[limit], tensor.device))

    return fill


def row_pointers(tensor, sizes):
    steps = torch.arange(sizes["N"] + 1, device=tensor.device)
    tensor.copy_(steps.mul_(sizes["E"]).floor_divide_(sizes["N"]))


def pixel_rows(tensor, sizes):
    tensor.copy_(spread(len(tensor), sizes["H"] * sizes["W"], tensor.device) // sizes["W"])


def pixel_columns(tensor, sizes):
    tensor.copy_(spread(len(tensor), sizes["H"] * sizes["W"], tensor.device) % sizes["W"])


def corners(boxes, sizes):
    """x1, y1, x2, y2 inside the image, at most four pixels apart for each pooled one."""
    for axis, name in enumerate("WH"):
        last = max(sizes[name] - 1, 0.5)
        extent = min(2 * sizes.get(f"P{name}", 7), 14, last / 2)
        boxes[..., axis].uniform_(0, last - 2 * extent)
        boxes[..., axis + 2].uniform_(extent, 2 * extent).add_(boxes[..., axis])
        last_box = boxes[(-1,) * (boxes.dim() - 1)]
        last_box[axis], last_box[axis + 2] = last - 0.5, last


def rois(tensor, sizes):
    tensor[:, 0] = spread(len(tensor), sizes["N"], tensor.device)
    corners(tensor[:, 1:5], sizes)


def rotated_rois(tensor, sizes):
    rois(tensor, sizes)
    tensor[:, 3:5] -= tensor[:, 1:3]
    tensor[:, 1:3] += tensor[:, 3:5] / 2
    tensor[:, 5].uniform_(0, 1.5)


def bezier_rois(tensor, sizes):
    rois(tensor, sizes)
    left, top, right, bottom = tensor[:, 1:5].clone().unbind(1)
    for point in range(8):
        tensor[:, 1 + 2 * point] = left.lerp(right, point % 4 / 3)
        tensor[:, 2 + 2 * point] = top if point < 4 else bottom


def anchors(tensor, sizes):
    """y, x, width, height and angle of a box for each pixel."""
    tensor.uniform_(0, 1.5)
    tensor[..., 0] += torch.arange(sizes["H"], device=tensor.device)[:, None] - 0.75
    tensor[..., 1] += torch.arange(sizes["W"], device=tensor.device) - 0.75


def overlapping_corners(tensor, sizes):
    tensor.uniform_(0, 1)
    tensor[:, 2:] += 2


def overlapping_boxes(tensor, sizes):
    """Centres, extents and an angle."""
    tensor.uniform_(1, 2)


def quadrilaterals(tensor, sizes):
    tensor.uniform_(0, 0.4).add_(tensor.new_tensor([0, 0, 1, 0, 1, 1, 0, 1]))


def rotations(tensor, sizes):
    """For each rotation, a permutation of the filter's entries that counts from 1."""
    table = tensor.view(-1, tensor.size(-1))
    rows, columns = (torch.arange(count, device=tensor.device) for count in table.shape)
    table.copy_((rows[:, None] + columns) % len(rows) + 1)


def levels(sizes):
    """Height, width and start of each feature map, which together hold `S` pixels."""
    found, start = [], 0
    for left in range(sizes["L"], 0, -1):
        pixels = (sizes["S"] - start) // left
        height = next(h for h in range(int(pixels**0.5), 0, -1) if pixels % h == 0)
        found.append((height, pixels // height, start))
        start += pixels
    return torch.tensor(found)


def level_shapes(tensor, sizes):
    tensor.copy_(levels(sizes)[:, :2])


def level_starts(tensor, sizes):
    tensor.copy_(levels(sizes)[:, 2])


def sampling_locations(tensor, sizes):
    tensor.uniform_(0, 1)
    tensor[-1, -1, -1, -1, -1] = 1
