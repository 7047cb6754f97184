"""Balances a pendulum under an unknown load. Writes controller.mlir, and prints what main.cpp must print."""

from pathlib import Path

import jax
import jax.numpy as jnp
from jax import Array, export

TICK = 0.01  # seconds


def moved(state: Array, torque: Array) -> Array:
    angle, rate, load = state
    return state + TICK * jnp.array([rate, 9.8 * jnp.sin(angle) + torque + load, 0])


def sensed(state: Array) -> Array:
    """Two axes of an accelerometer."""
    return jnp.array([jnp.sin(state[0]), jnp.cos(state[0])])


def control(estimate: Array, covariance: Array, reading: Array) -> dict[str, Array]:
    """An extended Kalman filter, and a torque that cancels gravity and the load."""
    h = jax.jacfwd(sensed)(estimate)
    gain = jnp.linalg.solve(h @ covariance @ h.T + 1e-4 * jnp.eye(2), h @ covariance).T
    estimate += gain @ (reading - sensed(estimate))
    covariance -= gain @ h @ covariance

    angle, rate, load = estimate
    torque = jnp.clip(-9.8 * jnp.sin(angle) - load - 30 * angle - 8 * rate, -15, 15)
    f = jax.jacfwd(moved)(estimate, torque)
    covariance = f @ covariance @ f.T + 1e-4 * jnp.eye(3)
    return {"covariance": covariance, "estimate": moved(estimate, torque), "torque": torque}


def main() -> None:
    estimate, covariance, pendulum = jnp.zeros(3), jnp.eye(3), jnp.array([0.5, 0, 2])
    jax.config.update("jax_traceback_in_locations_limit", 0)  # no paths in the text
    exported = export.export(jax.jit(control))(estimate, covariance, sensed(pendulum))
    Path("controller.mlir").write_text(exported.mlir_module())

    for tick in range(200):
        if tick % 25 == 0:
            print(int(1000 * pendulum[0]), "mrad")
        covariance, estimate, torque = exported.call(estimate, covariance, sensed(pendulum)).values()
        pendulum = moved(pendulum, torque)


if __name__ == "__main__":
    main()
