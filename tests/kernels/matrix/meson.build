suites += {'kernels_matrix': files('convolution.cpp', 'dot.cpp', 'small_dot.cpp')}
