suites += {'trace': files('bring_test.cpp', 'define_test.cpp', 'builder_test.cpp')}
