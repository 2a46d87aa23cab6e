// `make site` replaces this file with one that adds the checker and the links to the PDF.
