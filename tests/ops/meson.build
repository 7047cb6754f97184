suites += {
  'ops': files('algebra_test.cpp', 'arrange_test.cpp', 'elementwise_test.cpp', 'functions_test.cpp'),
}

test(
  'static_cases',
  python,
  args: [files('../../tools/static_cases.py'), '--'] + cpp.cmd_array(),
  suite: 'library',
  timeout: 600,
)
