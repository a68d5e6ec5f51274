"""The network that orders the search: its input tile and its ONNX file."""
