"""The one error that unreadable or ill-shaped LaTeX raises."""

EXCERPT_RADIUS = 45


class NotationError(ValueError):
    """A formula cannot be read. `position` is the offset in `text` where reading stopped."""

    def __init__(self, message: str, text: str = "", position: int = 0) -> None:
        super().__init__(message, text, position)
        self.message, self.text, self.position = message, text, position

    def __str__(self) -> str:
        if not self.text.strip():
            return self.message
        start = max(0, self.position - EXCERPT_RADIUS)
        excerpt = self.text[start : self.position + EXCERPT_RADIUS]
        one_line = "".join(character if character.isprintable() else " " for character in excerpt)
        return f"{self.message}\n    {one_line}\n    {' ' * (self.position - start)}^"
