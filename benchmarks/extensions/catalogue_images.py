"""mmcv's operators on images. `N C H W` are batch, channels, height and width."""
# Keywords read like the signatures that they mirror.
# ruff: noqa: C408

from functools import partial

import fills
import references
from packages import MMCV
from recipes import Count, In, Out, Recipe, Scratch

IMAGE = "N C H W"
EMPTY = Scratch("0")


def recipe(name, stem, sizes, splits, parameters, **options):
    return Recipe(name, MMCV, stem, parameters, sizes, splits, **options)


def regions():
    sizes = dict(N=(2, 36), C=(256, 256), H=(200, 500), W=(304, 500), R=(1024, 512))
    sizes |= dict(PH=(7, 7), PW=(7, 7), samples=2, aligned=1, clockwise=0)
    pooled = "R C PH PW"
    rois = In("R 5", fill=fills.rois)
    rotated = In("R 6", fill=fills.rotated_rois)
    curves = In("R 17", fill=fills.bezier_rois)
    pool = dict(pooled_height="PH", pooled_width="PW", spatial_scale=1.0)
    align = dict(aligned_height="PH", aligned_width="PW", spatial_scale=1.0)
    align |= dict(sampling_ratio="samples")

    def region(name, parameters, splits="C R", **options):
        stem = name.removesuffix("_forward").removesuffix("_backward").removesuffix("_coor")
        return recipe(name, stem, sizes | options.pop("sizes", {}), splits, parameters, **options)

    argmax = dict(argmax_y=EMPTY, argmax_x=EMPTY)
    average = align | dict(pool_mode=1, aligned="aligned")
    forward = dict(input=In(IMAGE), rois=rois, output=Out(pooled))
    backward = dict(grad_output=In(pooled), rois=rois)
    gradient = dict(grad_input=Out(IMAGE))
    yield region("roi_align_forward", forward | argmax | average)
    yield region("roi_align_backward", backward | argmax | gradient | average)
    yield region("roi_pool_forward", forward | dict(argmax=Out(pooled, "int32")) | pool)
    winners = dict(argmax=In(pooled, "int32", fills.indices("H*W")))
    yield region("roi_pool_backward", backward | winners | gradient | pool)
    yield region("prroi_pool_forward", forward | pool)
    yield region("prroi_pool_backward", backward | gradient | pool)
    tensors = dict(output=In(pooled), grad_output=In(pooled), input=In(IMAGE), rois=rois)
    yield region("prroi_pool_coor_backward", tensors | dict(grad_rois=Out("R 5")) | pool)
    bezier = dict(rois=curves) | align | dict(aligned="aligned")
    yield region("bezier_align_forward", forward | bezier)
    yield region("bezier_align_backward", backward | gradient | bezier)
    turned = dict(rois=rotated) | align | dict(aligned="aligned", clockwise="clockwise")
    yield region("roi_align_rotated_forward", forward | turned)
    tensors = dict(top_grad=In(pooled), rois=rotated, bottom_grad=Out(IMAGE))
    yield region("roi_align_rotated_backward", tensors | turned)

    shifts = "R 2 PH PW"
    deform = pool | dict(sampling_ratio="samples", gamma=0.1)
    tensors = dict(input=In(IMAGE), rois=rois, offset=In(shifts))
    yield region("deform_roi_pool_forward", tensors | dict(output=Out(pooled)) | deform)
    gradients = dict(grad_input=Out(IMAGE), grad_offset=Out(shifts))
    tensors = dict(grad_output=In(pooled)) | tensors | gradients
    yield region("deform_roi_pool_backward", tensors | deform)

    image, pooled = "N C*turns H W", "R C*turns PH PW"
    oriented = dict(C=(32, 32), turns=(8, 8))
    settings = pool | dict(num_samples="samples", num_orientations="turns", clockwise="clockwise")
    tensors = dict(features=In(image), rois=rotated, output=Out(pooled))
    yield region("riroi_align_rotated_forward", tensors | settings, sizes=oriented)
    tensors = dict(top_grad=In(pooled), rois=rotated, bottom_grad=Out(image))
    yield region("riroi_align_rotated_backward", tensors | settings, sizes=oriented)


def alignments():
    sizes = dict(N=(4, 36), C=(64, 64), H=(100, 500), W=(152, 500), R=(15200, 1000), pool=10)
    image, borders = "N 4*C H W", "N C R 4"
    boxes = In("N R 4", fill=fills.corners)
    tensors = dict(input=In(image), boxes=boxes, output=Out(borders))
    tensors |= dict(argmax_idx=Out(borders, "int32"), pool_size="pool")
    yield recipe("border_align_forward", "border_align", sizes, "N R", tensors)
    tensors = dict(grad_output=In(borders), boxes=boxes)
    tensors |= dict(argmax_idx=In(borders, "int32", fills.indices("pool")))
    tensors |= dict(grad_input=Out(image), pool_size="pool")
    yield recipe("border_align_backward", "border_align", sizes, "N R", tensors)

    stem = "rotated_feature_align"
    sizes = dict(N=(2, 36), C=(256, 256), H=(128, 500), W=(128, 500), points=1)
    for way, source, target in (
        ("forward", "features", "output"),
        ("backward", "top_grad", "bottom_grad"),
    ):
        tensors = {source: In(IMAGE), "best_bboxes": In("N H W 5", fill=fills.anchors)}
        tensors |= {target: Out(IMAGE), "spatial_scale": 1.0, "points": "points"}
        yield recipe(f"{stem}_{way}", stem, sizes, "N C", tensors, requires=("points <= 5",))


def carafe():
    sizes = dict(N=(2, 36), C=(256, 256), H=(50, 250), W=(76, 250), k=(5, 3), up=(2, 2), G=1)
    large, masks = "N C H*up W*up", "N G*k*k H*up W*up"
    settings = dict(kernel_size="k", group_size="G", scale_factor="up")
    threads = Count("N H*up W*up 32")

    def upsampling(name, tensors, *internal):
        stem, parameters = name.rpartition("_")[0], tensors | settings
        rules = ("C % G == 0", "k % 2 == 1", "G*k*k <= 384")
        return recipe(name, stem, sizes, "N", parameters, requires=rules, internal=internal)

    inputs = dict(features=In(IMAGE), masks=In(masks))
    scratch = dict(rfeatures=Scratch(IMAGE), routput=Scratch(large), rmasks=Scratch(masks))
    gradients = dict(bottom_grad=Out(IMAGE), mask_grad=Out(masks))
    yield upsampling("carafe_forward", inputs | scratch | dict(output=Out(large)), threads)
    yield upsampling("carafe_naive_forward", inputs | dict(output=Out(large)))
    yield upsampling("carafe_naive_backward", dict(top_grad=In(large)) | inputs | gradients)
    tensors = dict(top_grad=In(large), rfeatures=In("N H W C"), masks=In(masks))
    tensors |= dict(rtop_grad=Scratch(large), rbottom_grad_hs=Scratch(large))
    tensors |= dict(rbottom_grad=Scratch(IMAGE), rmask_grad=Scratch(masks))
    yield upsampling("carafe_backward", tensors | gradients, Count(f"{masks} 32"))


WINDOW = dict(kh=(3, 3), kw=(3, 3), ph=(1, 1, 0), pw=(1, 1, 0), sh=1, sw=1, dh=1, dw=1)
PLANE = "(H+2*ph-dh*(kh-1)-1)//sh+1 (W+2*pw-dw*(kw-1)-1)//sw+1"


def deformable_convolutions():
    sizes = dict(N=(8, 8), C=(256, 256), H=(50, 360), W=(76, 360), O=(256, 8), step=(8, 8))
    sizes |= WINDOW | dict(G=1, DG=1)
    image, weight, output = "N C*G H W", "O*G C kh kw", f"N O*G {PLANE}"
    offset, mask = f"N 2*DG*kh*kw {PLANE}", f"N DG*kh*kw {PLANE}"
    rules = ("N % step == 0", "C*G % DG == 0", "H >= kh", "W >= kw")
    options = dict(
        requires=rules,
        internal=(Scratch(f"C*G kh kw step {PLANE}"), Scratch(output)),
        in_chunks=dict(step=1),
    )
    settings = dict(kW="kw", kH="kh", dW="sw", dH="sh", padW="pw", padH="ph", dilationW="dw")
    settings |= dict(dilationH="dh", group="G", deformable_group="DG")

    def convolution(name, splits, parameters, wanted):
        reference = partial(references.deformable, wanted.split())
        stem = name[: name.index("_conv")] + "_conv"
        return recipe(name, stem, sizes, splits, parameters, reference=reference, **options)

    settings |= dict(im2col_step="step")
    tensors = dict(input=In(image), weight=In(weight), offset=In(offset), output=Out(output))
    tensors |= dict(columns=EMPTY, ones=EMPTY)
    yield convolution("deform_conv_forward", "N", tensors | settings, "output")
    inputs = dict(input=In(image), offset=In(offset), gradOutput=In(output))
    tensors = dict(gradInput=Out(image), gradOffset=Out(offset), weight=In(weight), columns=EMPTY)
    yield convolution(
        "deform_conv_backward_input", "N", inputs | tensors | settings, "input offset"
    )
    tensors = inputs | dict(gradWeight=Out(weight), columns=EMPTY, ones=EMPTY) | settings
    tensors |= dict(scale=1.0, im2col_step=tensors.pop("im2col_step"))
    yield convolution("deform_conv_backward_parameters", "N", tensors, "weight")

    # These work image by image, so only a single large image makes an offset wrap.
    stem = "modulated_deform_conv"
    sizes = sizes | dict(N=(2, 1), H=(100, 1000), W=(152, 1000), step=1)
    settings = dict(kernel_h="kh", kernel_w="kw", stride_h="sh", stride_w="sw", pad_h="ph")
    settings |= dict(pad_w="pw", dilation_h="dh", dilation_w="dw", group="G")
    settings |= dict(deformable_group="DG", with_bias=False)
    inputs = dict(input=In(image), weight=In(weight), bias=EMPTY, ones=EMPTY, offset=In(offset))
    inputs |= dict(mask=In(mask))
    # Channels split only within one group.
    options |= dict(requires=(*rules, "G == 1", "DG == 1"), in_chunks={})
    tensors = inputs | dict(output=Out(output), columns=EMPTY)
    yield convolution(f"{stem}_forward", "N C", tensors | settings, "output")
    tensors = inputs | dict(columns=EMPTY, grad_input=Out(image), grad_weight=Out(weight))
    tensors |= dict(grad_bias=EMPTY, grad_offset=Out(offset), grad_mask=Out(mask))
    tensors |= dict(grad_output=In(output))
    yield convolution(f"{stem}_backward", "N C", tensors | settings, "input weight offset mask")


def deformable_attention():
    sizes = dict(N=(2, 72), S=(16384, 131072), M=(8, 8), C=(32, 32), Q=(16384, 900))
    sizes |= dict(L=(4, 4), P=(4, 4), step=(2, 72))
    value, locations, weights, output = "N S M C", "N Q M L P 2", "N Q M L P", "N Q M*C"
    inputs = dict(
        value=In(value),
        spatial_shapes=In("L 2", "int64", fills.level_shapes),
        level_start_index=In("L", "int64", fills.level_starts),
        sampling_loc=In(locations, fill=fills.sampling_locations),
        attn_weight=In(weights),
    )
    stem, step = "ms_deform_attn", dict(im2col_step="step")
    rules = ("step >= N or N % step == 0", "S >= L", "L <= 4096")
    options = dict(requires=rules, in_chunks=dict(step=1))
    returns = (Out(output),)
    yield recipe(f"{stem}_forward", stem, sizes, "N M Q", inputs | step, returns=returns, **options)
    tensors = dict(grad_output=In(output), grad_value=Out(value))
    tensors |= dict(grad_sampling_loc=Out(locations), grad_attn_weight=Out(weights))
    yield recipe(f"{stem}_backward", stem, sizes, "N M Q", inputs | tensors | step, **options)


def correlation():
    sizes = dict(N=(8, 36), C=(256, 256), H=(48, 500), W=(64, 500), Y=(9, 1), X=(9, 1))
    sizes |= WINDOW | dict(kh=1, kw=1, ph=0, pw=0, dy=1, dx=1)
    volume = f"N Y X {PLANE}"
    settings = dict(kH="kh", kW="kw", patchH="Y", patchW="X", padH="ph", padW="pw")
    settings |= dict(dilationH="dh", dilationW="dw", dilation_patchH="dy", dilation_patchW="dx")
    settings |= dict(dH="sh", dW="sw")
    inputs = dict(input1=In(IMAGE), input2=In(IMAGE))
    gradients = dict(grad_input1=Out(IMAGE), grad_input2=Out(IMAGE))
    backward = dict(grad_output=In(volume)) | inputs | gradients
    for way, tensors, reference in (
        ("forward", inputs | dict(output=Out(volume)), references.correlation),
        ("backward", backward, references.correlation_gradients),
    ):
        options = dict(internal=(Scratch(IMAGE), Scratch(IMAGE)), reference=reference)
        yield recipe(
            f"correlation_{way}", "correlation", sizes, "N C", tensors | settings, **options
        )


def rearrangements():
    sizes = dict(N=(8, 136), H=(48, 64), W=(48, 64), MH=(95, 65), MW=(95, 65), kind=0)
    masks, dense = "N MH*MW H W", "N H*W H W"
    settings = dict(psa_type="kind", num_="N", h_feature="H", w_feature="W", h_mask="MH")
    settings |= dict(w_mask="MW", half_h_mask="(MH-1)//2", half_w_mask="(MW-1)//2")
    tensors = dict(input=In(masks), output=Out(dense))
    yield recipe("psamask_forward", "psamask", sizes, "N", tensors | settings)
    tensors = dict(grad_output=In(dense), grad_input=Out(masks))
    yield recipe("psamask_backward", "psamask", sizes, "N", tensors | settings)

    sizes = dict(N=(8, 72), T=(8, 8), G=(4, 4), C=(16, 16), S=(3136, 62500))
    video = "N T G*C S"

    def shifts(tensor, sizes):
        tensor.random_(0, min(2, sizes["T"])).neg_()[-1, -1] = 0

    for way, source, target in (
        ("forward", "input", "output"),
        ("backward", "grad_output", "grad_input"),
    ):
        tensors = {source: In(video), "shift": In("N G", "int32", shifts), target: Out(video)}
        yield recipe(f"tin_shift_{way}", "tin_shift", sizes, "N G S", tensors)

    sizes = dict(C=(256, 256), H=(200, 3000), W=(304, 3000), M=(20000, 20000))
    sizes |= {name: WINDOW[name] for name in ("kh", "kw", "ph", "pw")}
    pixels = dict(mask_h_idx=In("M", "int64", fills.pixel_rows))
    pixels |= dict(mask_w_idx=In("M", "int64", fills.pixel_columns))
    tensors = dict(im=In("1 C H W")) | pixels | dict(col=Out("C*kh*kw M"))
    tensors |= dict(kernel_h="kh", kernel_w="kw", pad_h="ph", pad_w="pw")
    yield recipe("masked_im2col_forward", "masked_conv2d", sizes, "C M", tensors)
    tensors = dict(col=In("C M")) | pixels | dict(im=Out("1 C H W"))
    tensors |= dict(height="H", width="W", channels="C")
    distinct = ("M <= H*W",)
    yield recipe("masked_col2im_forward", "masked_conv2d", sizes, "C", tensors, requires=distinct)

    stem = "active_rotated_filter"
    sizes = dict(O=(256, 2000), I=(256, 2000), A=(8, 8), kh=(3, 3), kw=(3, 3), R=(8, 8))
    filters, rotated = "O I A kh kw", "O*R I*A kh kw"
    table = In("A kh kw R", "int32", fills.rotations)
    tensors = dict(input=In(filters), indices=table, output=Out(rotated))
    yield recipe(f"{stem}_forward", stem, sizes, "O I", tensors)
    tensors = dict(grad_out=In(rotated), indices=table, grad_in=Out(filters))
    yield recipe(f"{stem}_backward", stem, sizes, "O I", tensors)


def focal_losses():
    sizes = dict(N=(400_000, 29_000_000), C=(80, 80))
    target = In("N", "int64", fills.indices("C"))
    for kind, way, results in (
        ("sigmoid", "forward", dict(output=Out("N C"))),
        ("sigmoid", "backward", dict(grad_input=Out("N C"))),
        ("softmax", "forward", dict(output=Out("N"))),
        ("softmax", "backward", dict(buff=Scratch("N"), grad_input=Out("N C"))),
    ):
        tensors = dict(input=In("N C", fill=fills.uniform(0.05, 0.95)), target=target)
        tensors |= dict(weight=In("C")) | results | dict(gamma=2.0, alpha=0.25)
        yield recipe(f"{kind}_focal_loss_{way}", "focal_loss", sizes, "N", tensors)


def batch_normalisation():
    sizes = dict(N=(32, 36), C=(256, 256), S=(3136, 250_000), group=1)
    source, target, channel = In("N C S"), Out("N C S"), In("C")
    positive = In("C", fill=fills.uniform(0.5, 2))
    output = dict(input=source, mean=channel, var=positive, weight=channel, bias=channel)
    output |= dict(running_mean=Out("C"), running_var=Out("C"), norm=target, std=Out("C"))
    output |= dict(
        output=target, eps=references.EPSILON, momentum=references.MOMENTUM, group_size="group"
    )
    parameters = dict(grad_output=source, norm=source, grad_weight=Out("C"), grad_bias=Out("C"))
    data = dict(grad_output=source, weight=channel, grad_weight=channel, grad_bias=channel)
    data |= dict(norm=source, std=positive, grad_input=target)
    # One thread adds millions of squares, which `float` does exactly only for small integers.
    variance = dict(input=In("N C S", fill=fills.bits), mean=In("C", fill=fills.bits), var=Out("C"))
    for step, tensors, reference in (
        ("forward_mean", dict(input=source, mean=Out("C")), references.batch_mean),
        ("forward_var", variance, references.batch_variance),
        ("forward_output", output, references.batch_output),
        ("backward_param", parameters, references.batch_parameter_gradients),
        ("backward_data", data, references.batch_input_gradient),
    ):
        yield recipe(f"sync_bn_{step}", "sync_bn", sizes, "C", tensors, reference=reference)


def activations():
    sizes = dict(N=(8, 36), C=(256, 256), H=(128, 500), W=(128, 500))
    inputs = dict(input=In(IMAGE), bias=In("C"))
    returns = (Out(IMAGE),)
    name = "fused_bias_leakyrelu"
    tensors = inputs | dict(refer=EMPTY, act=3, grad=0, alpha=0.2, scale=1.4)
    yield recipe(name, name, sizes, "N C", tensors, returns=returns)
    tensors = inputs | dict(xref=EMPTY, yref=EMPTY, dy=EMPTY, grad=0, dim=1, act=3)
    tensors |= dict(alpha=0.2, gain=1.4, clamp=-1.0)
    yield recipe("bias_act", "bias_act", sizes, "N C", tensors, returns=returns)
    sizes = sizes | dict(FH=(4, 4), FW=(4, 4), uy=1, ux=1)
    tensors = dict(input=In(IMAGE), filter=In("FH FW"), upx="ux", upy="uy", downx=1, downy=1)
    tensors |= dict(padx0=0, padx1=0, pady0=0, pady1=0, flip=False, gain=1.0)
    returns = (Out("N C H*uy-FH+1 W*ux-FW+1"),)
    yield recipe("upfirdn2d", "upfirdn2d", sizes, "N C", tensors, returns=returns)


RECIPES = [
    *regions(),
    *alignments(),
    *carafe(),
    *deformable_convolutions(),
    *deformable_attention(),
    *correlation(),
    *rearrangements(),
    *focal_losses(),
    *batch_normalisation(),
    *activations(),
]
