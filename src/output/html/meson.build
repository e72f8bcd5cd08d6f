core_sources += files('assessment.c', 'dispatch.c', 'document.c', 'page.c')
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
  'dispatch.js',
  'labels.js',
  'roofline.js',
  'assessment.js',
  'main.js',
)
