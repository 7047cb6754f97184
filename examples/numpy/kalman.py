"""../kalman.cpp in NumPy."""

import numpy as np
from samples import Array, made_up, show


def kalman_step(x: Array, p: Array, z: Array, model: list[Array]) -> tuple[Array, Array]:
    f, q, h, r = model
    guess = f @ x
    doubt = f @ p @ f.T + q
    seen = h @ doubt
    gain = np.linalg.solve(seen @ h.T + r, seen).T
    return guess + gain @ (z - h @ guess), doubt - gain @ seen


def main() -> None:
    model: list[Array] = [np.eye(6) + 0.1 * np.eye(6, k=3), 0.01 * np.eye(6), np.eye(3, 6), 0.25 * np.eye(3)]
    x: Array = np.zeros(6)
    p: Array = np.eye(6)
    for t in range(1, 51):
        x, p = kalman_step(x, p, 0.1 * t * np.array([1, -2, 0.5]) + made_up((3,), t, 0.3), model)
    show("state", x)
    show("variance", np.diag(p))


main()
