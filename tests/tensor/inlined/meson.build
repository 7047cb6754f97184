suites += {'inlined': files('everyday_test.cpp', 'linear_algebra/adjugate_test.cpp', 'ops_test.cpp', 'widths_test.cpp')}
