"""The simulator behind the C library in `resources/sdk/`. A program's first call starts this package as a process."""
