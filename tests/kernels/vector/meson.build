suites += {
  'kernels_vector': files('accuracy.cpp', 'copy.cpp', 'eager.cpp', 'elementwise.cpp', 'pool.cpp', 'reduce.cpp'),
}
