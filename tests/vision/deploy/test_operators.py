"""The quicker operators against float64."""

import pytest
import torch
from torch.nn import functional

from ltlearn.vision import TimmBackbone
from ltlearn.vision.networks.operators import quick_operators

CPU = torch.device("cpu")


def error(found, expected):
    return float((found - expected).norm() / expected.norm())


@pytest.mark.parametrize("shape", [(256,), (3, 256), (300, 256), (4, 70, 256), (2, 9, 9, 256)])
@pytest.mark.parametrize("has_bias", [True, False])
def test_linear_layers_stay_in_float32(shape, has_bias):
    torch.manual_seed(0)
    inputs, weight, bias = torch.randn(shape[::-1]).permute(*range(len(shape))[::-1]), torch.randn(256, 200).T, None
    expected = inputs.double() @ weight.double().T
    if has_bias:
        expected += (bias := torch.randn(200))
    with torch.no_grad(), quick_operators(CPU):
        assert error(functional.linear(inputs, weight, bias=bias), expected) < 1e-6


@pytest.mark.parametrize(
    "options",
    [{}, {"attn_mask": None, "dropout_p": 0.0}, {"is_causal": True}, {"scale": 0.5}, {"attn_mask": torch.eye(130) > 0}],
)
def test_attention_keeps_its_digits_when_all_keys_share_an_offset(options):
    torch.manual_seed(0)
    query, key, value = torch.randn(3, 2, 3, 130, 64).bfloat16()
    key += 20
    expected = functional.scaled_dot_product_attention(query.double(), key.double(), value.double(), **options)
    with torch.no_grad(), quick_operators(CPU):
        assert error(functional.scaled_dot_product_attention(query, key, value, **options), expected) < 0.01


def test_gradients_still_flow():
    inputs, weight = torch.randn(300, 256), torch.randn(200, 256, requires_grad=True)
    with quick_operators(CPU):
        functional.linear(inputs, weight).sum().backward()
    torch.testing.assert_close(weight.grad, inputs.sum(0).expand(200, -1), atol=1e-3, rtol=0)


def test_a_backbone_gives_the_same_in_parts():
    backbone, images = TimmBackbone("test_resnet", False, 160).eval(), torch.randn(29, 3, 32, 32)
    whole = backbone(images)
    with torch.no_grad():
        torch.testing.assert_close(backbone(images), whole)


def test_a_transformers_features_hold_no_other_tokens():
    with torch.no_grad():
        features = TimmBackbone("test_vit", False, 64)(torch.randn(2, 3, 64, 64))
    assert features.untyped_storage().nbytes() == 4 * features.numel()
