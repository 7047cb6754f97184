suites += {
  'exec': files(
    'allocation_test.cpp',
    'control_test.cpp',
    'dynamic_test.cpp',
    'edges_test.cpp',
    'executable_test.cpp',
    'typed_test.cpp',
  ),
}

test(
  'threads',
  executable(
    'threads_test',
    'programs/threads.cpp',
    dependencies: [test_dep, interpreter_dep],
    override_options: ['optimization=0'],
  ),
  suite: 'library',
  timeout: 600,
)

executable(
  'count_allocations',
  'programs/count_allocations.cpp',
  include_directories: '..',
  dependencies: [interpreter_dep, threads_dep],
  override_options: ['optimization=0'],
)
