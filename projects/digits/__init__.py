"""A Caffe digit classifier and the scripts that made it."""
