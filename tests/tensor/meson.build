suites += {'tensor': files('ops_test.cpp', 'tensor_test.cpp')}
