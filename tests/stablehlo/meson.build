suites += {'stablehlo': files('parse_test.cpp', 'print_test.cpp')}
