suites += {'names': files('dim_test.cpp', 'law_test.cpp', 'match_test.cpp', 'pattern_test.cpp', 'slices_test.cpp', 'uses_test.cpp')}
