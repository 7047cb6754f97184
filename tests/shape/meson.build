suites += {
  'shape': files(
    'equality_test.cpp',
    'proto_test.cpp',
    'shape_layout_test.cpp',
    'storage_test.cpp',
    'subshape_test.cpp',
    'text_test.cpp',
  ),
}
