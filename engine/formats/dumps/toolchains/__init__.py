"""The dumps of other toolchains, as they lie."""
