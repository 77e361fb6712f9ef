import numpy as np
from numpy.testing import assert_allclose

from sklearn_smallsample._optimize.swarm import Motion, Swarm


def test_swarm_moves_as_published():
    swarm = Swarm(2, rng := np.random.default_rng(0), Motion(n_particles=3))
    x, v, state = swarm.ask().copy(), swarm.velocities.copy(), rng.bit_generator.state
    swarm.tell(np.array([1.0, 3.0, 2.0]))
    rng.bit_generator.state = state
    r2 = rng.random((2, 3, 2))[1]
    assert_allclose(
        swarm.ask(), (x + (0.6 * v + 2 * r2 * (x[1] - x)).clip(-0.2, 0.2)).clip(0, 1)
    )
