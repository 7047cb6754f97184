suites += {'derivative': files('cost_test.cpp', 'edges_test.cpp', 'ops_test.cpp', 'uses_test.cpp')}
