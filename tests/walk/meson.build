suites += {'walk': files('control_test.cpp', 'limits_test.cpp', 'bounded_test.cpp')}
