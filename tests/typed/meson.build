suites += {'typed': files('mapping_test.cpp', 'types_test.cpp')}
