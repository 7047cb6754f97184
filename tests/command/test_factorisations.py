"""The factorisations that only JAX's exports call, held to their defining equations on hard matrices."""

import unittest

import jax
import numpy as np
from jax import lax
from support import CommandTest

jax.config.update("jax_enable_x64", True)
TYPES = np.float32, np.float64, np.complex64, np.complex128


def hard_matrices(n, dtype):
    random = np.random.default_rng(n)
    dense = random.standard_normal((n, n))
    if np.issubdtype(dtype, np.complexfloating):
        dense = dense + 1j * random.standard_normal((n, n))
    steps = np.arange(n)
    grades = 10.0 ** (-4 * steps / n)
    limits = np.finfo(dtype)
    matrices = {
        "dense": dense,
        "zero": 0 * dense,
        "rank one": np.outer(dense[0], dense[:, 0]),
        "Jordan block": np.eye(n) + np.eye(n, k=1),
        "hidden Jordan block": np.linalg.qr(dense)[0] @ np.eye(n, k=1) @ np.linalg.qr(dense)[0].conj().T,
        "cycle": np.roll(np.eye(n), 1, axis=0),
        "Hilbert": 1 / (steps[:, None] + steps + 1),
        "Grcar": sum(np.eye(n, k=k) for k in range(4)) - np.eye(n, k=-1),
        "skew": dense - dense.T,
        "graded": grades[:, None] * dense * grades,
        "huge": dense * float(limits.max) ** 0.6,
        "tiny": dense * float(limits.tiny) ** 0.6,
    }
    return list(matrices), np.array(list(matrices.values()), dtype)


def adjoint(a):
    return a.conj().T


def reflectors(vectors, taus, offset):
    """The product of those whose vectors lie that far below the diagonal."""
    q = np.eye(len(vectors))
    for k, tau in enumerate(taus):
        v = np.concatenate([np.zeros(k + offset), [1], vectors[k + offset + 1 :, k]])
        q = q - tau * np.outer(q @ v, v.conj())
    return q


class Factorisations(CommandTest):
    def results(self, function, *arguments):
        text = jax.jit(function).lower(*arguments).as_text()
        files = [self.write(f"{i}.npy", argument) for i, argument in enumerate(arguments)]
        self.output("run", "-", *files, "--save", "all.npz", text=text)
        return [a.astype(np.result_type(a, np.float64)) for a in np.load(self.folder / "all.npz").values()]

    def check(self, function, equations, prepare=lambda a: a):
        """`equations` gives pairs of sides, from a matrix whose largest element is 1 and its results."""
        for dtype in TYPES:
            for n in 2, 7, 30:
                names, batch = hard_matrices(n, dtype)
                batch = prepare(batch)
                for name, a, *results in zip(names, batch, *self.results(function, batch), strict=True):
                    scale = float(abs(a).max()) or 1
                    wide = a.astype(np.result_type(a, np.float64)) / scale
                    for left, right in equations(wide, scale, *results):
                        bound = 5 * (n + 2) * np.finfo(dtype).eps * max(1, np.linalg.norm(wide))
                        self.assertLessEqual(abs(left - right).max(), bound, (name, n, dtype))

    def test_eig(self):
        def equations(a, scale, values, left, right):
            yield a @ right, right * values / scale
            yield adjoint(a) @ left, left * values.conj() / scale
            yield np.linalg.norm([left, right], axis=1), 1
            yield values.sum() / scale, np.trace(a)

        self.check(lax.linalg.eig, equations)

    def test_schur(self):
        def equations(a, scale, t, z):
            yield z @ (t / scale) @ adjoint(z), a
            yield adjoint(z) @ z, np.eye(len(a))
            self.assertFalse(np.tril(t, -1 if np.iscomplexobj(a) else -2).any())
            below = np.diag(t, -1) != 0
            self.assertFalse((below[1:] & below[:-1]).any())

        self.check(lax.linalg.schur, equations)

    def test_hessenberg(self):
        def equations(a, scale, packed, taus):
            q = reflectors(packed, taus, 1)
            yield q @ np.triu(packed / scale, -1) @ adjoint(q), a

        self.check(lax.linalg.hessenberg, equations)

    def test_tridiagonal(self):
        def equations(a, scale, packed, diagonal, beside, taus):
            q = reflectors(packed, taus, 1)
            yield q @ ((np.diag(diagonal) + np.diag(beside, 1) + np.diag(beside, -1)) / scale) @ adjoint(q), a

        self.check(lax.linalg.tridiagonal, equations, lambda a: a + a.conj().mT)

    def test_pivoted_qr(self):
        def equations(a, scale, q, r, order):
            yield q @ (r / scale), a[:, order.astype(int)]
            yield np.maximum(np.diff(abs(np.diag(r / scale))), 0), 0

        self.check(lambda a: lax.linalg.qr(a, pivoting=True), equations)

    def test_products_with_reflectors(self):
        def products(a):
            transposed, taus = jax.numpy.linalg.qr(a, mode="raw")
            sides = [(left, transpose) for left in (True, False) for transpose in (False, True)]
            packed = transposed.mT
            return packed, taus, *(lax.linalg.ormqr(packed, taus, a, left=s, transpose=t) for s, t in sides)

        def equations(a, scale, packed, taus, *got):
            q = reflectors(packed, taus, 0)
            return zip(np.array(got) / scale, [q @ a, adjoint(q) @ a, a @ q, a @ adjoint(q)], strict=True)

        self.check(products, equations)

    def test_a_tridiagonal_solve_exchanges_rows(self):
        for dtype in TYPES:
            dense = hard_matrices(30, dtype)[1][0]
            for diagonal in dense[1], 0 * dense[1]:
                below, above, b = dense[0] * (np.arange(30) > 0), dense[2] * (np.arange(30) < 29), dense[:, :3].copy()
                [x] = self.results(lax.linalg.tridiagonal_solve, below, diagonal, above, b)
                a = np.diag(below[1:], -1) + np.diag(diagonal) + np.diag(above[:-1], 1)
                self.assertLessEqual(abs(a @ x - b).max(), 20 * np.finfo(dtype).eps * abs(x).max())


if __name__ == "__main__":
    unittest.main()
