suites += {'simd': files('instruction_set.cpp', 'vec.cpp')}
