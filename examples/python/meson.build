python_module = python.extension_module(
  'xshape',
  'module.cpp',
  dependencies: [interpreter_dep, dependency('pybind11'), python.dependency()],
  override_options: ['optimization=0'],  # The work is done in the interpreter, which is compiled apart.
)
