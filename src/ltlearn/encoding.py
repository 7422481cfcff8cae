"""The encoding of a user's text file."""

import charset_normalizer

# What Windows and spreadsheets write. A short sample fits many rarer encodings by chance.
_USUAL = ["utf_8", "utf_16", "utf_16_le", "cp1252", "cp1251", "gb18030", "cp932", "cp949", "cp950"]
_LEAST_BYTES = 1024  # charset-normalizer skips most of its checks on less


def encoding_of(sample: bytes) -> str | None:
    repeated = sample * (_LEAST_BYTES // max(len(sample), 1) + 1)
    best = charset_normalizer.from_bytes(repeated, cp_isolation=_USUAL, threshold=1.0).best()
    return best.encoding if best else None
