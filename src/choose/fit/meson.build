core_sources += files('../estimate.c')
