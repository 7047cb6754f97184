if get_option('python')
  test(
    'python',
    python,
    args: files('test_module.py'),
    env: {'PYTHONPATH': fs.parent(python_module.full_path())},
    depends: python_module,
    suite: 'python',
  )
endif
