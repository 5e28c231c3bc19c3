"""operations.py [deterministic]: runs PyTorch's operations forward and backward, and prints a digest of each result.

Each is named as the documentation of torch.use_deterministic_algorithms would name it.
"""
import hashlib
import re
import sys
import types
from typing import Any, Callable

import torch
import torch.nn.functional as F

torch.manual_seed(1)


def real(*shape: int) -> Any:
    return torch.randn(*shape).cuda()


def whole(top: int, *shape: int) -> Any:
    return torch.randint(top, shape).cuda()


ROWS, LONG, SQUARE, FLAT = real(4096, 64), real(1 << 21), real(512, 512), real(64, 16384)
IMAGES, VOLUMES, SIGNALS, HEADS = real(8, 16, 64, 64), real(2, 4, 24, 24, 24), real(8, 16, 512), real(4, 4, 1024, 64)
BINS, PLACES, SPOTS = whole(50, 4096), whole(50, 4096, 64), whole(100, 1 << 21)
FILTERS, GRID, LABELS = real(32, 16, 3, 3), real(8, 64, 64, 2).tanh(), whole(16, 128, 16, 16)
TARGET, DEFINITE = torch.zeros(50, 64).cuda(), (lambda a: a @ a.T + torch.eye(512))(torch.randn(512, 512).round()).cuda()

OPERATIONS: dict[str, tuple[Any, Callable[[Any], Any]]] = {
    "sum": (LONG, lambda x: x.sum()),
    "var": (LONG, lambda x: x.var()),
    "linalg.vector_norm": (LONG, lambda x: torch.linalg.vector_norm(x)),
    "cumsum": (LONG, lambda x: x.cumsum(0)),
    "softmax": (FLAT, lambda x: x.softmax(1)),
    "logsumexp": (FLAT, lambda x: x.logsumexp(1)),
    "LayerNorm": (ROWS, lambda x: F.layer_norm(x, (64,))),
    "BatchNorm2d": (IMAGES, lambda x: F.batch_norm(x, None, None, training=True)),
    "GroupNorm": (IMAGES, lambda x: F.group_norm(x, 4)),
    "GELU": (ROWS, lambda x: F.gelu(x)),
    "mm": (FLAT, lambda x: x @ FLAT.T),
    "mm, in half": (FLAT.half(), lambda x: x @ FLAT.half().T),
    "bmm": (SIGNALS, lambda x: x @ SIGNALS.mT),
    "mv": (FLAT, lambda x: x @ LONG[:16384]),
    "dot": (LONG, lambda x: x.dot(LONG)),
    "linalg.cholesky": (DEFINITE, lambda x: torch.linalg.cholesky(x)),
    "fft.rfft": (FLAT, lambda x: torch.fft.rfft(x).abs()),
    "sort": (FLAT, lambda x: x.sort().values),
    "topk": (FLAT, lambda x: x.topk(20).values),
    "Conv2d": (FILTERS, lambda x: F.conv2d(IMAGES, x)),
    "ConvTranspose2d": (IMAGES, lambda x: F.conv_transpose2d(x, FILTERS.transpose(0, 1))),
    "MaxPool2d": (IMAGES, lambda x: F.max_pool2d(x, 3, 1)),
    "MaxPool3d": (VOLUMES, lambda x: F.max_pool3d(x, 5, 1)),
    "AvgPool2d": (IMAGES, lambda x: F.avg_pool2d(x, 3, 1)),
    "AvgPool3d": (VOLUMES, lambda x: F.avg_pool3d(x, 3, 2)),
    "AdaptiveAvgPool2d": (IMAGES, lambda x: F.adaptive_avg_pool2d(x, 41)),
    "AdaptiveMaxPool2d": (IMAGES, lambda x: F.adaptive_max_pool2d(x, 150)),
    "interpolate, bilinear": (IMAGES, lambda x: F.interpolate(x, scale_factor=2, mode="bilinear")),
    "interpolate, bicubic": (IMAGES, lambda x: F.interpolate(x, scale_factor=2, mode="bicubic")),
    "grid_sample": (IMAGES, lambda x: F.grid_sample(x, GRID, align_corners=False)),
    "ReflectionPad2d": (IMAGES, lambda x: F.pad(x, (30,) * 4, mode="reflect")),
    "ReplicationPad2d": (IMAGES, lambda x: F.pad(x, (30,) * 4, mode="replicate")),
    "NLLLoss": (IMAGES, lambda x: F.nll_loss(x.view(128, 16, 16, 16), LABELS, reduction="sum")),
    "CrossEntropyLoss": (ROWS, lambda x: F.cross_entropy(x, BINS)),
    "Embedding": (TARGET, lambda x: F.embedding(BINS, x)),
    "index_add": (ROWS, lambda x: TARGET.index_add(0, BINS, x)),
    "index_select": (TARGET, lambda x: x.index_select(0, BINS)),
    "index_put, accumulating": (ROWS, lambda x: TARGET.index_put((BINS,), x, accumulate=True)),
    "index_copy": (ROWS, lambda x: TARGET.index_copy(0, BINS, x)),
    "scatter_add_": (ROWS, lambda x: TARGET.scatter_add(0, PLACES, x)),
    "gather": (TARGET, lambda x: x.gather(0, PLACES)),
    "repeat_interleave": (TARGET, lambda x: x.repeat_interleave(BINS[:50] * 9, 0)),
    "bincount": (LONG, lambda x: torch.bincount(SPOTS, x.detach())),
    "histc": (LONG, lambda x: x.detach().histc(100, -4, 4)),
    "scaled_dot_product_attention": (HEADS, lambda x: F.scaled_dot_product_attention(x, HEADS, HEADS)),
    "scaled_dot_product_attention, in half": (HEADS.half(), lambda x: F.scaled_dot_product_attention(x, x, x)),
}


def called_from(label: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """The call gets the label as its file, by which blame's stack then tells it from all others."""
    caller = (lambda function, arguments: function(*arguments)).__code__.replace(co_filename=label)
    return types.FunctionType(caller, {})(function, arguments)


def is_listed(name: str, direction: str) -> bool:
    """For dense tensors on a GPU. A convolution is listed for both directions."""
    for bullet in re.split(r"\n\s*\* ", torch.use_deterministic_algorithms.__doc__ or ""):
        words = " ".join(bullet.split("\n\n")[0].split())
        if re.match(rf":\w+:`torch[\w.]*\.{re.escape(name.split(',')[0])}`.*CUDA", words) and "sparse" not in words:
            is_backward = bool(re.search("differentiate|requires grad", words))
            return is_backward == (direction == "backward") or (not is_backward and "Conv" in words)
    return False


def show(name: str, direction: str, function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        result = called_from(f"{name}: {direction}", function, *arguments)
    except RuntimeError as error:
        if "deterministic" not in str(error):
            raise
        print(name, direction, int(is_listed(name, direction)), "refused", sep="\t")
        return None
    values = (result[0] if direction == "backward" else result).detach().cpu().numpy()
    print(name, direction, int(is_listed(name, direction)), "x" + hashlib.md5(values.tobytes()).hexdigest(), sep="\t")
    return result


def main() -> None:
    torch.use_deterministic_algorithms(sys.argv[1:] == ["deterministic"])
    for name, (start, operation) in OPERATIONS.items():
        x = start.detach().requires_grad_()
        result = show(name, "forward", operation, x)
        if result is not None and result.requires_grad:
            show(name, "backward", torch.autograd.grad, result, x, real(*result.shape or (1,)).reshape(result.shape).to(x))


main()
