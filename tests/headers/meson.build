# The programs in this folder are built by .ci/run, from the single header, with many compilers and flags.
test('headers', python, args: files('check.py'), suite: 'library')
