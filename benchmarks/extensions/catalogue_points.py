"""mmcv's operators on point clouds and boxes. `B` clouds have `N` points of `C` channels."""
# Keywords read like the signatures that they mirror.
# ruff: noqa: C408

import fills
from catalogue_images import recipe
from recipes import Count, In, Out

UNIT_CUBE = fills.uniform(0, 1)


def lookups():
    sizes = dict(B=(16, 36), C=(128, 256), N=(16384, 250_000), M=(4096, 4096), S=(16, 4))
    cloud, counts = "B C N", dict(b="B", c="C", n="N", npoints="M")
    for stem, picks, settings in (
        ("gather_points", "M", counts),
        ("group_points", "M S", counts | dict(nsample="S")),
    ):
        index, picked = In(f"B {picks}", "int32", fills.indices("N")), f"B C {picks}"
        tensors = dict(points_tensor=In(cloud), idx_tensor=index, out_tensor=Out(picked))
        yield recipe(f"{stem}_forward", stem, sizes, "B C M", tensors | settings)
        tensors = dict(grad_out_tensor=In(picked), idx_tensor=index, grad_points_tensor=Out(cloud))
        yield recipe(f"{stem}_backward", stem, sizes, "B C M", tensors | settings)

    stem = "three_interpolate"
    known = dict(idx_tensor=In("B M 3", "int32", fills.indices("N")), weight_tensor=In("B M 3"))
    tensors = dict(points_tensor=In(cloud)) | known | dict(out_tensor=Out("B C M"))
    tensors |= dict(b="B", c="C", m="N", n="M")
    yield recipe(f"{stem}_forward", stem, sizes, "B C M", tensors)
    tensors = dict(grad_out_tensor=In("B C M")) | known | dict(grad_points_tensor=Out(cloud))
    tensors |= dict(b="B", c="C", n="M", m="N")
    yield recipe(f"{stem}_backward", stem, sizes, "B C M", tensors)

    stem = "assign_score_withk"
    sizes = dict(B=(8, 72), N=(4096, 62500), Q=(1024, 64), M=(8, 8), K=(16, 4), O=(64, 64))
    points, scores, output = "B N M O", "B Q K M", "B O Q K"
    inputs = dict(points=In(points), centers=In(points), scores=In(scores))
    inputs |= dict(knn_idx=In("B Q K", "int64", fills.indices("N")))
    settings = dict(B="B", N0="N", N1="Q", M="M", K="K", O="O", aggregate=0)
    steps = (Count("B O Q K M"),)
    tensors = inputs | dict(output=Out(output)) | settings
    yield recipe(f"{stem}_forward", stem, sizes, "B O Q", tensors, internal=steps)
    tensors = dict(grad_out=In(output)) | inputs | dict(grad_points=Out(points))
    tensors |= dict(grad_centers=Out(points), grad_scores=Out(scores)) | settings
    yield recipe(f"{stem}_backward", stem, sizes, "B O Q", tensors, internal=steps)


def neighbours():
    cloud, queries = In("B N 3", fill=UNIT_CUBE), In("B M 3", fill=UNIT_CUBE)
    pairs = dict(internal=(Count("B M N"),))
    sizes = dict(B=(16, 2304), N=(2048, 8), M=(4096, 125_000), S=(16, 8))
    found = dict(idx_tensor=Out("B M S", "int32"))
    counts = dict(b="B", n="N", m="M")
    tensors = dict(new_xyz_tensor=queries, xyz_tensor=cloud) | found | counts
    tensors |= dict(min_radius=0.0, max_radius=0.4, nsample="S")
    yield recipe("ball_query_forward", "ball_query", sizes, "B M", tensors, **pairs)
    tensors = dict(xyz_tensor=cloud, new_xyz_tensor=queries) | found
    tensors |= dict(dist2_tensor=Out("B M S")) | counts | dict(nsample="S")
    yield recipe("knn_forward", "knn", sizes, "B M", tensors, requires=("S <= 100",), **pairs)

    sizes = sizes | dict(B=(16, 6144))
    tensors = dict(unknown_tensor=queries, known_tensor=cloud, dist2_tensor=Out("B M 3"))
    tensors |= dict(idx_tensor=Out("B M 3", "int32"), b="B", n="M", m="N")
    yield recipe("three_nn_forward", "three_nn", sizes, "B M", tensors, **pairs)

    stem = "points_in_boxes"
    sizes = dict(B=(8, 36), M=(65536, 500_000), T=(128, 128))
    inputs = dict(boxes_tensor=In("B T 7", fill=fills.overlapping_boxes))
    inputs |= dict(pts_tensor=In("B M 3", fill=fills.uniform(1, 3)))
    tensors = inputs | dict(box_idx_of_points_tensor=Out("B M T", "int32"))
    yield recipe(f"{stem}_all_forward", stem, sizes, "B M T", tensors)
    sizes = sizes | dict(B=(8, 1536), T=(128, 4))
    tensors = inputs | dict(box_idx_of_points_tensor=Out("B M", "int32"))
    yield recipe(f"{stem}_part_forward", stem, sizes, "B M", tensors, internal=(Count("B M T"),))


def overlaps():
    for name, columns, fill, names, ordinary in (
        ("bbox_overlaps", 4, fills.overlapping_corners, "bboxes", 100_000),
        ("box_iou_rotated", 5, fills.overlapping_boxes, "boxes", 4000),
        ("box_iou_quadri", 8, fills.quadrilaterals, "boxes", 4000),
    ):
        sizes = dict(A=(256, 48000), B=(ordinary, 48000), mode=0, offset=0)
        tensors = {f"{names}1": In(f"A {columns}", fill=fill)}
        tensors |= {f"{names}2": In(f"B {columns}", fill=fill), "ious": Out("A B")}
        if name == "bbox_overlaps":
            tensors |= dict(mode="mode", aligned=False, offset="offset")
        else:
            tensors |= dict(mode_flag="mode", aligned=False)
        yield recipe(name, name, sizes, "A B", tensors)


RECIPES = [*lookups(), *neighbours(), *overlaps()]
