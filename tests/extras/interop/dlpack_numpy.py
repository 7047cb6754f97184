"""dlpack_numpy.py BRIDGE: NumPy's arrays pass through xshape's DLPack functions, and NumPy takes them back."""

import ctypes
import sys
import unittest

import numpy as np

bridge = ctypes.CDLL(sys.argv.pop(1))
NAME = b"dltensor"
pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)


class Producer:
    def __init__(self, pointer):
        self.pointer = pointer

    def __dlpack__(self, **_):
        return new_capsule(self.pointer, NAME, None)


def through(name, array):
    function = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)((name, bridge))
    lent = array.__dlpack__()
    return np.from_dlpack(Producer(function(pointer_in(lent, NAME))))


def arrays():
    for dtype in ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]:
        x = np.arange(24).astype(dtype).reshape(2, 3, 4)
        yield from (x, x.T, x[:, ::-1, 1::2], x[1, 2, 3, ...], x[:, :0])


class Exchange(unittest.TestCase):
    def test_a_round_trip_shares_the_memory(self):
        for array in arrays():
            result = through("round_trip", array)
            np.testing.assert_array_equal(result, array, strict=True)
            self.assertEqual(np.shares_memory(result, array), array.size > 0)

    def test_xshape_reads_the_elements_that_numpy_means(self):
        for array in arrays():
            result = through("copy", array)
            np.testing.assert_array_equal(result, array, strict=True)
            self.assertTrue(result.flags.c_contiguous)


unittest.main()
