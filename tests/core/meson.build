suites += {'core': files('core_test.cpp')}
