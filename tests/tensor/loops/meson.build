suites += {
  'loops': files('fused_test.cpp', 'plain_test.cpp'),
  'every_loop': files('floats_test.cpp', 'narrow_test.cpp', 'types_test.cpp', 'wide_test.cpp'),
}
