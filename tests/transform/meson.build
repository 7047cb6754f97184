suites += {'transform': files('specialize_test.cpp')}
