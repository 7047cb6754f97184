suites += {
  'loops': files('fused_test.cpp', 'plain_test.cpp'),
  'every_loop': files('types_test.cpp'),
}
