suites += {'literal': files('literal_test.cpp', 'narrow_float_test.cpp', 'overlap_test.cpp', 'print_test.cpp')}
