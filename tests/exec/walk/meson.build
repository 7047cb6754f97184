suites += {'walk': files('control_test.cpp', 'dumps_test.cpp', 'limits_test.cpp', 'memory_test.cpp', 'bounded_test.cpp')}
