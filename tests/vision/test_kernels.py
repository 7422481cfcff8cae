"""The CPU kernels against PyTorch in float64."""

import copy

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.nn import functional

from ltlearn.vision import CifarResNet, Classifier, kernels
from ltlearn.vision.kernels import arrays, batch_norm, conv3x3, tiles, winograd
from ltlearn.vision.networks.resnet import BasicBlock

needs_threads = pytest.mark.skipif(not arrays.SHARES_THREADS, reason="Numba has no OpenMP here")
needs_bf16 = pytest.mark.skipif(not (tiles.AVAILABLE and arrays.SHARES_THREADS), reason="needs AVX512-BF16, no AMX")
BF16_ROUNDING = 2**-8


def features(*shape, dtype=torch.bfloat16, mean=0.0):
    return (torch.randn(shape) + mean).to(dtype).contiguous(memory_format=torch.channels_last).requires_grad_()


def exact(tensor):
    return tensor.detach().double().requires_grad_()


def assert_near(actual, expected, tolerance):
    torch.testing.assert_close(actual.double(), expected, rtol=tolerance, atol=1e-4 * expected.abs().max().item())


@given(
    shape=st.tuples(st.integers(1, 5), st.sampled_from([1, 3, 16, 40]), st.integers(2, 9), st.integers(2, 9)),
    dtype=st.sampled_from([torch.bfloat16, torch.float32]),
    with_shortcut=st.booleans(),
    seed=st.integers(0, 99),
)
def test_norm_add_relu_and_its_gradients(shape, dtype, with_shortcut, seed):
    torch.manual_seed(seed)
    norm = nn.BatchNorm2d(shape[1])
    nn.init.normal_(norm.weight), nn.init.normal_(norm.bias)
    reference = copy.deepcopy(norm).double()
    inputs = [features(*shape, dtype=dtype, mean=2.0) for _ in range(1 + with_shortcut)]
    exact_inputs = [exact(each) for each in inputs]

    out = batch_norm.NormAddRelu.apply(inputs[0], inputs[1] if with_shortcut else None, norm.weight, norm.bias, norm)
    expected = (reference(exact_inputs[0]) + sum(exact_inputs[1:])).relu()
    grad = torch.randn(shape).to(dtype)
    actual_grads = torch.autograd.grad(out, [*inputs, *norm.parameters()], grad)
    expected_grads = torch.autograd.grad(expected, [*exact_inputs, *reference.parameters()], grad.double())

    pairs = zip([out, *actual_grads, *norm.buffers()], [expected, *expected_grads, *reference.buffers()], strict=True)
    for actual, wanted in pairs:
        assert_near(actual, wanted.double(), BF16_ROUNDING if actual.dtype == torch.bfloat16 else 1e-4)


def test_variance_survives_a_mean_far_from_zero():
    norm = nn.BatchNorm2d(16, momentum=1.0)
    x = features(64, 16, 16, 16, dtype=torch.float32, mean=1e4)
    batch_norm.NormAddRelu.apply(x, None, norm.weight, norm.bias, norm)
    assert_near(norm.running_var, x.detach().double().var((0, 2, 3)), 1e-4)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32])
def test_nan_is_not_hidden_by_the_relu(dtype):
    norm, x = nn.BatchNorm2d(4), features(2, 4, 3, 3, dtype=dtype).detach()
    x[1, 2, 0, 0] = torch.nan
    out = batch_norm.NormAddRelu.apply(x, None, norm.weight, norm.bias, norm)
    assert out.isnan().all((0, 2, 3)).tolist() == [False, False, True, False]


@needs_bf16
@given(
    images=st.integers(1, 7),
    height=st.integers(1, 19),
    channels_and_width=st.sampled_from([(16, 16), (16, 48), (32, 8), (32, 24), (64, 8), (96, 16), (128, 8)]),
    channels_last_weight=st.booleans(),
    seed=st.integers(0, 99),
)
def test_convolution_and_its_gradients(images, height, channels_and_width, channels_last_weight, seed):
    torch.manual_seed(seed)
    channels, width = channels_and_width
    conv = nn.Conv2d(channels, channels, 3, padding=1, bias=False)
    conv = conv.to(memory_format=torch.channels_last) if channels_last_weight else conv
    x, grad = (features(images, channels, height, width), torch.randn(images, channels, height, width).bfloat16())
    assert conv3x3.supports(conv, x)
    exact_x, exact_weight = exact(x), exact(conv.weight.bfloat16())

    out = conv3x3.Conv3x3.apply(x, conv.weight)
    expected = functional.conv2d(exact_x, exact_weight, padding=1)
    grad_x, grad_weight = torch.autograd.grad(out, [x, conv.weight], grad)
    expected_x, expected_weight = torch.autograd.grad(expected, [exact_x, exact_weight], grad.double())

    assert_near(out, expected, BF16_ROUNDING)
    assert_near(grad_x, expected_x, BF16_ROUNDING)
    assert_near(grad_weight, expected_weight, 1e-5)


SIZES = st.tuples(st.integers(1, 7), st.integers(1, 19), st.integers(1, 19))
CHANNELS = st.sampled_from([16, 32, 48, 144])


@needs_threads
@given(size=SIZES, inputs=CHANNELS, outputs=CHANNELS, seed=st.integers(0, 99))
def test_winograds_convolution_and_its_gradients(size, inputs, outputs, seed):
    torch.manual_seed(seed)
    conv = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
    x, grad = features(size[0], inputs, *size[1:], dtype=torch.float32), torch.randn(size[0], outputs, *size[1:])
    assert conv3x3.supports(conv, x)
    exact_inputs = exact(x), exact(conv.weight)

    out, expected = conv3x3.Conv3x3.apply(x, conv.weight), functional.conv2d(*exact_inputs, padding=1)
    actual = [out, *torch.autograd.grad(out, [x, conv.weight], grad)]
    for ours, wanted in zip(
        actual, [expected, *torch.autograd.grad(expected, exact_inputs, grad.double())], strict=True
    ):
        assert (ours - wanted).abs().max() < 1e-5 * wanted.abs().max()


@given(size=SIZES, inputs=CHANNELS, outputs=CHANNELS, flags=st.tuples(*[st.booleans()] * 3), seed=st.integers(0, 99))
def test_a_frozen_convolution_adds_its_bias_and_shortcut(size, inputs, outputs, flags, seed):
    torch.manual_seed(seed)
    has_bias, has_shortcut, has_relu = flags
    conv = nn.Conv2d(inputs, outputs, 3, padding=1, bias=has_bias).requires_grad_(False)
    x, shortcut = torch.randn(size[0], inputs, *size[1:]), torch.randn(size[0], outputs, *size[1:])

    out = winograd.FrozenConvolution(conv)(x, shortcut if has_shortcut else None, "relu" if has_relu else "none")
    expected = conv.double()(x.double()) + has_shortcut * shortcut
    torch.testing.assert_close(out.double(), expected.relu() if has_relu else expected, rtol=0, atol=2e-5)


def test_filters_are_transformed_in_float32_under_autocast():
    conv, x = nn.Conv2d(16, 16, 3, padding=1).requires_grad_(False), torch.randn(1, 16, 4, 4)
    with torch.autocast("cpu"):
        frozen = winograd.FrozenConvolution(conv)
    torch.testing.assert_close(frozen(x), conv(x))


def test_a_frozen_convolution_keeps_nan_within_its_image_and_refuses_other_channels():
    frozen, x = winograd.FrozenConvolution(nn.Conv2d(32, 16, 3).requires_grad_(False)), torch.randn(3, 32, 5, 5)
    x[1, 0, 4, 4] = torch.nan
    assert frozen(x, activation="relu").isnan().any((1, 2, 3)).tolist() == [False, True, False]
    with pytest.raises(ValueError, match="take 32 channels"):
        frozen(x[:, :16])


@needs_threads
@given(size=SIZES.filter(lambda size: min(size) > 1), channels=CHANNELS, seed=st.integers(0, 99))
def test_a_fused_float32_block_equals_pytorchs(size, channels, seed):
    torch.manual_seed(seed)
    block, x = BasicBlock(channels, channels), features(size[0], channels, *size[1:], dtype=torch.float32)
    for norm in (block.first.norm, block.second.norm):
        nn.init.uniform_(norm.weight, 0.5, 1.5), nn.init.normal_(norm.bias)
    twin, exact_x, grad = copy.deepcopy(block).double(), exact(x), torch.randn_like(x)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kernels, "MIN_ELEMENTS", 0)
        fused, plain = block(x), twin(exact_x)
    assert type(fused.grad_fn).__name__ == "ResidualBackward"
    assert_near(fused, plain, 1e-4)
    actual, expected = (
        [*torch.autograd.grad(out, [given, *module.parameters()], grad.to(out.dtype)), *module.buffers()]
        for out, given, module in ((fused, x, block), (plain, exact_x, twin))
    )
    for ours, theirs in zip(actual, expected, strict=True):  # a value within rounding of zero may flip one ReLU
        assert (ours - theirs).double().norm() <= 0.01 * theirs.double().norm()


@needs_bf16
@given(
    images=st.integers(2, 7),
    height=st.integers(2, 9),
    channels_and_width=st.sampled_from([(16, 16), (32, 8), (64, 16)]),
    seed=st.integers(0, 99),
)
def test_a_fused_block_equals_its_two_units(images, height, channels_and_width, seed):
    torch.manual_seed(seed)
    channels, width = channels_and_width
    block, x = BasicBlock(channels, channels), features(images, channels, height, width)
    for norm in (block.first.norm, block.second.norm):
        nn.init.uniform_(norm.weight, 0.5, 1.5), nn.init.normal_(norm.bias)
    twin, grad = copy.deepcopy(block), torch.randn_like(x)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kernels, "MIN_ELEMENTS", 0)
        fused, plain = block(x), twin.second(twin.first(x), x)
    assert type(fused.grad_fn).__name__ == "ResidualBackward"
    actual, expected = (
        [out, *torch.autograd.grad(out, [x, *module.parameters()], grad), *module.buffers()]
        for out, module in ((fused, block), (plain, twin))
    )
    for ours, theirs in zip(actual, expected, strict=True):
        assert (ours.double() - theirs.double()).norm() <= 0.02 * theirs.double().norm()


@pytest.mark.parametrize(
    ("channels", "width", "options"),
    [
        (16, 28, {}),
        (48, 16, {}),
        (32, 12, {}),
        (32, 16, {"stride": 2}),
        (32, 16, {"groups": 2}),
        (32, 16, {"bias": True}),
    ],
)
def test_other_convolutions_are_left_to_pytorch(channels, width, options):
    conv = nn.Conv2d(channels, channels, 3, **{"padding": 1, "bias": False} | options)
    assert not conv3x3.supports(conv, features(2, channels, 8, width))


def gradient(network, images, labels, bf16):
    with torch.autocast("cpu", enabled=bf16):
        loss = functional.cross_entropy(network(images), labels)
    return torch.cat([grad.flatten().double() for grad in torch.autograd.grad(loss, list(network.parameters()))])


@needs_threads
@pytest.mark.parametrize("bf16", [False, pytest.param(True, marks=needs_bf16)])
def test_a_network_is_as_exact_with_the_kernels_as_without(bf16, monkeypatch):
    torch.manual_seed(0)
    network = Classifier(CifarResNet(depth=14), 10).to(memory_format=torch.channels_last)
    images, labels = features(65, 3, 32, 32, dtype=torch.float32).detach(), torch.randint(10, (65,))
    expected = gradient(copy.deepcopy(network).double(), images.double(), labels, bf16=False)
    fast = gradient(network, images, labels, bf16)
    monkeypatch.setattr(kernels, "MIN_ELEMENTS", 2**62)
    plain = gradient(network, images, labels, bf16)

    assert not torch.equal(fast, plain), "the kernels were not used"
    assert (fast - expected).norm() < 1.2 * (plain - expected).norm() + 2e-3 * expected.norm()


def test_torch_func_can_differentiate_the_network_twice():
    backbone = CifarResNet(depth=8).to(memory_format=torch.channels_last)
    images = features(16, 3, 32, 32, dtype=torch.float32).detach()

    def energy(scale):
        buffers = {name: value.clone() for name, value in backbone.named_buffers()}
        return torch.func.functional_call(backbone, buffers, (images + scale * images.square(),)).square().mean()

    second = torch.func.grad(torch.func.grad(energy))(torch.tensor(0.5))
    assert second.isfinite() and second != 0
