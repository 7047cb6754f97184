suites += {'plan': files('plan_test.cpp', 'random_test.cpp')}
