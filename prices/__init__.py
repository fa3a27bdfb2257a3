"""The bundled price books, installed as `llmbill.books`."""
