"""Input past these limits is refused before it costs time or memory. docs/data.md lists them."""

from ..errors import UnreadableImageError

MEGABYTE = 1000**2
GIGABYTE = 1000**3

PIXELS_AN_IMAGE = 150_000_000
BYTES_A_FILE = 2 * GIGABYTE
FILES_A_SET = 1_000_000
FOLDER_DEPTH = 32
PATHS_TO_A_FOLDER = 100
UNPACKED_BYTES = 1000 * GIGABYTE
# Images shrink by a factor of ten at the very most; far more is a decompression bomb.
UNPACKED_RATIO = 200
UNPACKED_RATIO_FROM = 1 * GIGABYTE
INFLATED_RATIO_FROM = 100 * MEGABYTE
# Of a DICOM header. A multi-frame file has some 20 items and 100 elements for each frame.
DICOM_ITEMS = 250_000
DICOM_ELEMENTS = 1_500_000
ATTACHMENT_BYTES = 50 * MEGABYTE
TABLE_BYTES = 250 * MEGABYTE
MOST_CONDITIONS = 200
DAYS_OF_A_CASE = 14
TABLE_COLUMNS = 1000
TABLE_CELLS = 30_000_000


def check_pixel_count(width: int, height: int) -> None:
    if width * height > PIXELS_AN_IMAGE:
        raise UnreadableImageError(
            "Too large",
            f": {width:,} x {height:,} is past the limit of "
            f"{PIXELS_AN_IMAGE // 10**6} megapixels. Save it at a smaller size.",
        )
