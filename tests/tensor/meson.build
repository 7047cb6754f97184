suites += {'tensor': files('laid_out_test.cpp', 'lifetime_test.cpp', 'ops_test.cpp', 'tensor_test.cpp')}
