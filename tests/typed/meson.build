suites += {'typed': files('types_test.cpp')}
