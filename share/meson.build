install_headers('ktune_kernel.h')
install_data('ktune-spec.schema.json', install_dir: get_option('datadir') / 'ktune')
install_data(
  'completions/ktune.bash',
  rename: 'ktune',
  install_dir: get_option('datadir') / 'bash-completion/completions',
)
install_data('completions/_ktune', install_dir: get_option('datadir') / 'zsh/site-functions')
install_subdir('examples', install_dir: get_option('datadir') / 'ktune')
foreach folder : ['specs', 'kernels']
  install_subdir(
    meson.project_source_root() / folder,
    exclude_files: '.clang-format',
    install_dir: get_option('datadir') / 'ktune',
  )
endforeach
