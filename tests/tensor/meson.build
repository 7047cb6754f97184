suites += {'tensor': files('compare_test.cpp', 'laid_out_test.cpp', 'lifetime_test.cpp', 'ops_test.cpp', 'porting_test.cpp', 'tensor_test.cpp', 'update_test.cpp')}
