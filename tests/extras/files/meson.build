suites += {'files': files('npy_test.cpp', 'npz_test.cpp', 'weights_test.cpp')}
