"""Reading and writing files: atomic writes, versioned formats, documents and sheets."""
