doctest_main = static_library('doctest_main', 'main.cpp', override_options: ['optimization=0'])
test_dep = declare_dependency(
  include_directories: '.',
  link_with: doctest_main,
  dependencies: [xshape_dep, threads_dep],
)

# Each folder adds `name: sources` to this, and declares any test that is not a doctest suite itself.
suites = {}
foreach file : run_command(list_files, '*/**/meson.build', check: true).stdout().split()
  if not file.startswith('consumers/')  # Those are projects of their own.
    subdir(fs.parent(file))
  endif
endforeach

# Without optimisation, forced inlining is half of the time to compile, and only the wider instruction sets need it.
no_inlining = ['-Dalways_inline=unused'] + (cpp.get_id() == 'clang' ? ['-Wno-unknown-attributes'] : [])

# A suite is one translation unit, so that the headers are read once for all its files. The largest would need too much memory.
foreach name, sources : suites
  if name in ['every_loop', 'inlined', 'loops', 'table'] and not get_option('exhaustive')
    continue
  endif
  tests_kernels = name == 'simd' or name.startswith('kernels')
  # These test what a file instantiates for itself, or evaluates when it is compiled.
  is_header_only = tests_kernels or name in ['table', 'tensor']
  has_all_sets = name in ['loops', 'every_loop']
  is_split = name == 'every_loop' or (name == 'everyday' and get_option('b_sanitize') != 'none')
  # With -Og, g++ compiles every_loop in little more than half the time. It runs out of memory on loops.
  optimization = name == 'every_loop' ? 'optimization=g' : 'optimization=0'
  suite = executable(
    name + '_test',
    sources,
    dependencies: [test_dep, is_header_only ? [] : separate_dep, name in ['fuzz', 'files'] ? dependency('zlib') : []],
    cpp_args: (has_all_sets ? ['-DXSHAPE_ALL_INSTRUCTION_SETS'] : []) + (has_all_sets or tests_kernels ? [] : no_inlining),
    override_options: ['unity=' + (is_split ? 'off' : 'on'), 'unity_size=100'] + (tests_kernels ? [] : [optimization]),
  )
  # The slowest start first, so that no core waits for them at the end.
  priority = name in ['derivative', 'plan'] ? 1 : 0
  test(name, suite, suite: tests_kernels ? 'kernels' : 'library', timeout: 600, priority: priority)
endforeach

snippets = custom_target(
  output: 'snippets.cpp',
  command: [python, files('../tools/snippets.py'), '@OUTPUT@'],
  build_always_stale: true,
)
test(
  'snippets',
  executable('snippets', snippets, dependencies: [xshape_dep, threads_dep, eigen_dep], override_options: ['optimization=0']),
  suite: 'docs',
)
