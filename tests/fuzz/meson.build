suites += {'fuzz': files('arrays.cpp', 'modules.cpp', 'mutation_test.cpp', 'shapes.cpp')}
