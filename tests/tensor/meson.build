suites += {'tensor': files('lifetime_test.cpp', 'ops_test.cpp', 'tensor_test.cpp')}
