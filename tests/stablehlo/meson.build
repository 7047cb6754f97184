suites += {'stablehlo': files('exports_test.cpp', 'parse_test.cpp', 'print_test.cpp')}
