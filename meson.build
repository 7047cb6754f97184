project(
  'xshape',
  'cpp',
  version: '0.1.0',
  meson_version: '>=1.0.0',
  default_options: ['cpp_std=c++20', 'optimization=2', 'debug=false', 'warning_level=2', 'pkgconfig.relocatable=true'],
)

if not meson.is_subproject()
  add_project_arguments('-Wconversion', language: 'cpp')
endif

xshape_dep = declare_dependency(include_directories: 'include')
meson.override_dependency('xshape', xshape_dep)

# The parser, the planner and the kernels, compiled once. A consumer gets them optimised, even in a debug build.
separate_dep = declare_dependency(
  compile_args: '-DXSHAPE_SEPARATE',
  link_with: static_library(
    'xshape_separate',
    'include/xshape/implementation.cpp',
    dependencies: xshape_dep,
    override_options: meson.is_subproject() ? ['cpp_std=c++20', 'optimization=2'] : [],
    build_by_default: false,
  ),
  dependencies: xshape_dep,
)
meson.override_dependency('xshape-separate', separate_dep)
if meson.is_subproject()
  subdir_done()
endif

fs = import('fs')
cpp = meson.get_compiler('cpp')
python = import('python').find_installation()
threads_dep = dependency('threads')

# `run_command(list_files, PATTERN)` prints the files of the current folder that match, one on each line.
list_files = [python, files('tools/list_files.py')]

eigen_dep = dependency('eigen3', required: false, include_type: 'system')
zlib_dep = dependency('zlib', required: false)
# Debian's doctest has no pkg-config file.
with_tests = cpp.has_header('doctest/doctest.h', required: get_option('tests'))

# For programs that call `compile`, each of which would otherwise spend most of its build on the kernels.
interpreter_dep = declare_dependency(dependencies: [separate_dep, threads_dep])

subdir('examples')
if with_tests
  subdir('tests')
endif
if get_option('benchmarks')
  subdir('benchmarks')
endif

install_subdir('include/xshape', install_dir: get_option('includedir'))
install_data('tools/xshape_gdb.py', install_dir: get_option('datadir') / 'xshape')

import('pkgconfig').generate(
  name: 'xshape',
  description: 'XLA\'s shape system and a small SIMD interpreter, in C++20 headers',
  install_dir: get_option('datadir') / 'pkgconfig',
)

cmake_dir = get_option('prefix') / get_option('datadir') / 'cmake/xshape'
foreach name : ['xshapeConfig.cmake', 'xshapeConfigVersion.cmake']
  configure_file(
    input: 'tools/cmake' / name + '.in',
    output: name,
    format: 'cmake@',
    configuration: {
      'version': meson.project_version(),
      'cmake_dir': cmake_dir,
      'include_dir': get_option('prefix') / get_option('includedir'),
    },
    install_dir: cmake_dir,
  )
endforeach
