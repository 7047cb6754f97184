suites += {'inlined': files('adjugate_test.cpp', 'everyday_test.cpp', 'ops_test.cpp', 'widths_test.cpp')}
