suites += {'expression': files('expression_test.cpp', 'list_test.cpp')}
