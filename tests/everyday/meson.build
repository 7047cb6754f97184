suites += {'everyday': files(
  'edges_test.cpp', 'factor_test.cpp', 'jax_test.cpp', 'numpy_test.cpp', 'static_test.cpp', 'values_test.cpp',
)}
