# mdspan.cpp and std_format.cpp are empty where the standard library lacks those.
interop_sources = files('mdspan.cpp', 'std_format.cpp')
if cpp.has_header('dlpack/dlpack.h')
  interop_sources += files('dlpack.cpp')
  numpy_bridge = shared_module(
    'numpy_bridge',
    'numpy_bridge.cpp',
    dependencies: xshape_dep,
    override_options: ['optimization=0'],
  )
  test('dlpack_numpy', python, args: [files('dlpack_numpy.py'), numpy_bridge], suite: 'library')
  suites += {'interop': interop_sources}
endif
