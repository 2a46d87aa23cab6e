"""LaTeX to one syntax tree with source positions. This folder knows TeX, and no mathematics.

macros -> tokens (one for each meaning) -> parser (brackets and scripts) -> rows (a display's clauses)
"""
