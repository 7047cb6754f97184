project('consumer', 'cpp', default_options: ['cpp_std=c++20', 'debug=false'])

executable('consumer', 'main.cpp', dependencies: dependency('xshape'))
executable('separate', 'main.cpp', dependencies: dependency('xshape-separate'), build_by_default: false)
