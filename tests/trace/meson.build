suites += {'trace': files('bring_test.cpp', 'builder_test.cpp')}
