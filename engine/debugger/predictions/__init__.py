"""What the models answer: boxes and classes, on one picture or over a data set."""
