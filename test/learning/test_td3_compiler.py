import numpy as np
import pytest

pytestmark = pytest.mark.td3


def drawn(source, *shape):
    """In the middle of a larger tensor of NaN, with either of its last axes contiguous or none."""
    import torch

    layout = source.integers(3)
    shape = (*shape[:-2], *shape[:-3:-1]) if layout == 1 else shape
    step = 2 if layout == 2 else 1
    whole = torch.full((*shape[:-2], shape[-2] + 2, step * shape[-1] + 2), torch.nan)
    part = whole[..., 1:-1, 1:-1:step]
    part[:] = torch.tensor(source.normal(size=shape))
    return part.mT if layout == 1 else part


@pytest.mark.parametrize("seed", range(18))
def test_a_product_of_any_shape_and_layout_is_torchs_with_any_width_of_vector(seed, monkeypatch):
    import torch

    from cbrl_ros.learning.td3 import compiler
    from cbrl_ros.learning.td3.kernels import joined, product

    monkeypatch.setattr(compiler, "LANES", [4, 8, 16][seed % 3])
    source = np.random.default_rng(seed)
    rows, depth, columns = source.choice([1, 2, 3, 8, 21, 33], 3).tolist()
    left, right = drawn(source, 3, 2, rows, depth), drawn(source, 3, 1, depth, columns)
    if seed % 2:  # the layout of dot products
        left, right = left.contiguous(), right.mT.contiguous().mT
    out = drawn(source, 3, 2, rows, columns)
    joined([product(left, right, out)])()
    torch.testing.assert_close(out, left @ right)
    assert out._base.isfinite().sum() == out.numel()


def test_tanh_is_as_precise_as_float32_and_keeps_nan():
    import torch

    from cbrl_ros.learning.td3.kernels import formula, joined

    sizes = torch.cat([torch.logspace(-30, 30, 601), torch.linspace(0, 12, 2001)])
    values = torch.cat([sizes, -sizes, torch.tensor([torch.inf, torch.nan])])[None]
    expected = values.double().tanh().float()
    joined([formula(lambda z: z.tanh(), values)])()
    torch.testing.assert_close(values, expected, rtol=5e-7, atol=0, equal_nan=True)
    assert values[:, :-1].abs().max() == 1


def test_tensors_that_do_not_fit_are_refused_before_any_code_runs():
    import torch

    from cbrl_ros.learning.td3.kernels import formula, joined, product

    with pytest.raises(RuntimeError):
        joined([product(torch.ones(1, 2, 3), torch.ones(1, 4, 2), torch.ones(1, 2, 2))])
    with pytest.raises(TypeError):
        joined([formula(lambda z: z + 1, torch.ones(1, 2).double())])
