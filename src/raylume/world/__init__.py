"""A scene as kernels see it: packed into arrays, which follow its edits in place."""
