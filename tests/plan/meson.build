suites += {'plan': files('kernels_test.cpp', 'plan_test.cpp', 'random_test.cpp')}
