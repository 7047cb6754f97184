suites += {'hlo': files('constant_test.cpp', 'instructions_test.cpp', 'parse_test.cpp', 'print_test.cpp', 'static_test.cpp')}
