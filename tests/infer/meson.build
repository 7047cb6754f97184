suites += {
  'infer': files(
    'allocation_test.cpp',
    'arrange_test.cpp',
    'elementwise_test.cpp',
    'functions_test.cpp',
    'instruction_test.cpp',
    'products_test.cpp',
    'window_test.cpp', 'without_copy_test.cpp',
  ),
}
