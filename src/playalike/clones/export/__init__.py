"""A clone as one ONNX file, which an engine runs with no Python."""
