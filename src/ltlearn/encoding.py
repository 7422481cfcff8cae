"""The encoding of a user's text file."""

import math

import charset_normalizer

# What Windows and spreadsheets write. A short sample fits many rarer encodings by chance.
_USUAL = ["utf_8", "utf_16", "utf_16_le", "cp1252", "cp1251", "gb18030", "cp932", "cp949", "cp950"]
_LEAST_BYTES = 1024  # charset-normalizer skips most of its checks on less


def encoding_of(sample: bytes) -> str | None:
    repeated = sample * (_LEAST_BYTES // max(len(sample), 1) + 1)
    matches = charset_normalizer.from_bytes(repeated, cp_isolation=_USUAL, threshold=math.inf)
    # Other text is next to never valid UTF-8, however odd that reading looks. UTF-16's zero bytes are.
    is_utf8 = any("utf_8" in match.could_be_from_charset for match in matches) and b"\0" not in sample[:4]
    return "utf_8" if is_utf8 else next((match.encoding for match in matches), None)
