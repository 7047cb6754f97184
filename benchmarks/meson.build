# `meson test --benchmark --verbose` runs these. Those that need other kernel libraries are built by peers/run.
foreach source : run_command(list_files, '*.cpp', check: true).stdout().split()
  text = fs.read(source)
  if text.contains('<Eigen/') and not eigen_dep.found()
    continue
  endif
  program = executable(
    fs.stem(source),
    source,
    dependencies: [text.contains('compile(') ? interpreter_dep : xshape_dep, eigen_dep],
  )
  benchmark(fs.stem(source), program, timeout: 600)
endforeach
