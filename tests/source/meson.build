if get_option('command')
  written = custom_target(
    output: 'written.cpp',
    command: [
      python,
      '-B',
      files('write_tests.py'),
      command,
      executable('print_random_program', 'print_random_program.cpp', dependencies: test_dep, override_options: ['optimization=0']),
      ['0', get_option('exhaustive') ? '5' : '1'],
    ],
    depend_files: ['random_flow.py'] + run_command(list_files, 'modules/*', check: true).stdout().split(),
    capture: true,
  )
  suites += {'source': [files('signature_test.cpp'), written]}
endif
