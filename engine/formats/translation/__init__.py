"""Turning channels-first layers into TFLite's ops, for the Caffe and ONNX readers.

Every function here speaks in the source's axes. A `Value` remembers how its data is really stored, so a transpose or
a reshape costs nothing until some op needs another order.
"""
