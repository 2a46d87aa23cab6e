"""Plain and pasted text, respelt as LaTeX for the one reader. Only answers to exercises come this way.

characters (one spelling for each) -> atoms (names told from words) -> lines (formulas, and the words
round them) -> respelling (the LaTeX of a side, once for each way in which it can be meant)
"""
