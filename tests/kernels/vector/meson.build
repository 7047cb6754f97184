suites += {
  'kernels_vector': files('accuracy.cpp', 'copy.cpp', 'eager.cpp', 'elementwise.cpp', 'pool.cpp', 'reduce.cpp'),
}

test(
  'fast_math',
  executable('fast_math_test', 'fast_math.cpp', dependencies: test_dep, cpp_args: '-ffast-math'),
  suite: 'kernels',
)
