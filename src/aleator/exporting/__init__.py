"""A compact model for use without Python: as a web page, and as an ONNX graph."""
