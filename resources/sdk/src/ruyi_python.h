/* The Python that has Ruyi. The environment variable of the same name comes first. */
#define RUYI_PYTHON "python"
