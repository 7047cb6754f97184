suites += {
  'kernels_vector': files(
    'copy/copy.cpp',
    'map/accuracy.cpp',
    'map/elementwise.cpp',
    'reduce/pool.cpp',
    'reduce/reduce.cpp',
  ),
  'kernels_matrix': files('convolution/convolution.cpp', 'matrix/dot.cpp', 'matrix/small_dot.cpp'),
  'table': files('brought.cpp', 'table.cpp'),
}
test(
  'fast_math',
  executable('fast_math_test', 'map/fast_math.cpp', dependencies: test_dep, cpp_args: '-ffast-math'),
  suite: 'kernels',
)
