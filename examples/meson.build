if get_option('command')
  command_sources = run_command(list_files, 'command/**/*.cpp', check: true).stdout().split()
  command = executable(
    'xshape',
    command_sources,
    dependencies: [interpreter_dep, zlib_dep],
    cpp_args: zlib_dep.found() ? ['-DXSHAPE_COMMAND_ZLIB'] : [],
    override_options: ['unity=on', 'unity_size=100'],
    install: true,
  )
endif

if get_option('python')
  subdir('python')
endif

if not with_tests
  subdir_done()
endif

# Each NAME.cpp runs in this folder, and must print NAME.out.
foreach source : run_command(list_files, '*.cpp', check: true).stdout().split()
  name = fs.stem(source)
  text = fs.read(source)
  if text.contains('<Eigen/') and not eigen_dep.found()
    continue
  endif
  # Where the parser is compiled apart, it cannot serve a static_assert.
  is_header_only = not text.contains('compile(') or text.contains('static_assert(xs::parse_hlo')
  example = executable(
    name,
    source,
    dependencies: [is_header_only ? xshape_dep : interpreter_dep, threads_dep, eigen_dep],
    override_options: ['optimization=0'],
  )
  test(
    name,
    python,
    args: [files('../tools/check_output.py', name + '.out'), example],
    workdir: meson.current_source_dir(),
    suite: 'examples',
  )
endforeach

# NumPy computes the same text by itself.
foreach name : ['attention', 'kalman', 'lenet']
  test(
    name + ' in NumPy',
    python,
    args: [files('../tools/check_output.py', name + '.out'), python.full_path(), '-B', files('numpy' / name + '.py')],
    suite: 'examples',
  )
endforeach
