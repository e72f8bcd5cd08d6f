# For pip, so that it goes into whichever environment the user has.
python_folder = get_option('datadir') / 'ktune/python'
install_data('pyproject.toml', install_dir: python_folder)
install_subdir('ktune', exclude_directories: '__pycache__', install_dir: python_folder)
