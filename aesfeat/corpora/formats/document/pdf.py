"""The text of a PDF."""

from aesfeat.corpora.formats.files import File, UnreadableFile, explaining_damage


def read_pdf(file: File) -> str:
    import pypdfium2

    with explaining_damage(file.name):
        pages = [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(file.data)]
    if not (text := " ".join(" ".join(pages).split())):
        raise UnreadableFile(
            f"{file.name} holds no text, as with a scan or a photograph. Ask for the original "
            "document, or have its text recognised (OCR)."
        )
    return text
