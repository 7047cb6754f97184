suites += {'fuzz': files('hlo.cpp', 'mutation_test.cpp', 'npy.cpp', 'shapes.cpp')}
