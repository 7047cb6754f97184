suites += {'everyday': files('static_test.cpp', 'values_test.cpp')}
