"""What a student is shown of how to answer, in a page's box and in a notebook's cell alike."""

FORMULA = r"\frac{a}{1 + e^{-b}}"  # in letters that give no exercise away


def stub(signature: str) -> str:
    return f"def {signature}:\n    return ..."
