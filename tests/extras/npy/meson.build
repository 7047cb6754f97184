suites += {'npy': files('npy_test.cpp', 'npz_test.cpp')}
