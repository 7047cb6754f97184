# Skipped unless this Python has jaxlib. With another: PYTHON tests/xla/compare.py
test('xla', python, args: [files('compare.py')] + cpp.cmd_array(), suite: 'xla', timeout: 900)
