import numpy as np
import pytest

from cbrl_ros.learning.lyapunov import LEAST_GROWTH, largest_exponent


def test_the_logistic_map_has_its_known_exponents():
    rate = np.array([4.0, 2.5])[:, None, None]
    found = largest_exponent(lambda x: rate * x * (1 - x), np.full((2, 1), 0.3), 5000, 100, 1e-10)
    assert found == pytest.approx([np.log(2), np.log(0.5)], abs=0.01)


@pytest.mark.parametrize(("dtype", "gap"), [(np.float64, 1e-8), (np.float32, 1e-3)])
def test_the_henon_map_has_its_known_exponent(dtype, gap):
    def henon(state):
        x, y = state[..., 0], state[..., 1]
        return np.stack([1 - 1.4 * x**2 + y, 0.3 * x], axis=-1)

    starts = np.linspace(0, 0.2, 40, dtype=dtype).reshape(20, 2)
    assert largest_exponent(henon, starts, 1000, 100, gap).mean() == pytest.approx(0.419, abs=0.01)


def test_a_map_that_forgets_everything_gives_the_floor():
    found = largest_exponent(np.zeros_like, np.ones(3), 10, 0, 1e-6)
    assert found == pytest.approx(np.log(LEAST_GROWTH))
