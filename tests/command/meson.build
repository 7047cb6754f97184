if get_option('command')
  foreach name : ['verbs', 'limits', 'source', 'weights']
    script = files('test_' + name + '.py')
    test('command ' + name, python, args: ['-B', script, command], suite: 'command', timeout: 600)
  endforeach
endif
