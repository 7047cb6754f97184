suites += {'trace': files('builder_test.cpp')}
