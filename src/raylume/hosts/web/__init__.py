"""The parts of a web page: its scripts, and the kernels that only they call."""
