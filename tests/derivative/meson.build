suites += {'derivative': files('ops_test.cpp', 'uses_test.cpp')}
