core_sources += files('document.c', 'importance.c', 'page.c')
core_sources += embed.process(
  'page.html',
  'page.css',
  'elements.js',
  'model.js',
  'chart.js',
  'overview.js',
  'plots.js',
  'parameters.js',
  'table.js',
  'main.js',
)
