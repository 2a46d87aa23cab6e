"""Where the book is published. Citations and the site's own links both read this."""

SITE_URL = ""  # the address of the front page's folder; while it is empty, citations carry no address


def on_site(path: str) -> str:
    """The address of a file of the site, or "" while the site has none."""
    return SITE_URL and f"{SITE_URL.rstrip('/')}/{path}"
