"""Gets at the bytes of files: in folders, globs, archives and at URLs. It knows no format."""
