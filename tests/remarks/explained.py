"""What an explanation's page holds."""

from tempfile import TemporaryDirectory

from bs4 import BeautifulSoup

from aesfeat import write_explanations


def page_of(*explanations):
    with TemporaryDirectory() as folder:
        (page,) = write_explanations(explanations, folder).parent.glob("essay-*.html")
        return BeautifulSoup(page.read_text(encoding="utf-8"), "html.parser")


def said(*explanations):
    return " ".join(page_of(*explanations).body.get_text().split())
