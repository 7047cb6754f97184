suites += {'reference': files('arithmetic_test.cpp', 'arrange_test.cpp', 'fold_test.cpp', 'algebra_test.cpp', 'views_test.cpp')}
