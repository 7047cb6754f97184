everyday = files('edges_test.cpp', 'linear_algebra/factor_test.cpp', 'static_test.cpp', 'structs_test.cpp')
if get_option('exhaustive') or get_option('b_sanitize') != 'none'
  everyday += files('jax_test.cpp', 'numpy_test.cpp', 'values_test.cpp')
endif
suites += {'everyday': everyday}
