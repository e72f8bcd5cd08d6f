subdir('text')
subdir('export')
subdir('html')
