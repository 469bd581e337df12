"""The tuned kernels: for each kind of work, its routines and the functions that plan calls to them."""
