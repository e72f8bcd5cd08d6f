parameters: {A: &a [1, *a]}
