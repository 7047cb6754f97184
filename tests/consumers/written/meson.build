project('app', 'cpp', default_options: ['cpp_std=c++20', 'debug=false'])

header = custom_target(input: 'controller.mlir', output: 'controller.hpp', capture: true,
  command: [find_program('xshape'), 'print', '@INPUT@', '--cpp', 'controller'])
executable('app', 'main.cpp', header, dependencies: dependency('xshape'))
