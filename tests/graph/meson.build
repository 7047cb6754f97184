suites += {'graph': files('builder_test.cpp')}
