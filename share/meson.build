install_headers('ktune_kernel.h')
install_data('ktune-spec.schema.json', install_dir: get_option('datadir') / 'ktune')
install_data(
  'completions/ktune.bash',
  rename: 'ktune',
  install_dir: get_option('datadir') / 'bash-completion/completions',
)
install_data('completions/_ktune', install_dir: get_option('datadir') / 'zsh/site-functions')
