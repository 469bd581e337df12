"""A float model of any format as a Caffe net of the chip's own layers, which is all that the vendor's mapper takes."""
