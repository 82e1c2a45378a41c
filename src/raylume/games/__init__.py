"""Games as kernels: the same rules run in a window, in a web page and in Gymnasium."""
