"""The files in which changes lie in a folder. docs/file-format.md describes them.

A file is a JSON header, a zero byte and a body. The body is JSON Lines under gzip, and with a
passphrase that is sealed by AES-256-GCM under a key from scrypt.
"""

import json
import os
import re
import zlib
from hashlib import sha256
from pathlib import Path
from secrets import randbelow
from typing import Any, NamedTuple
from unicodedata import normalize

from dreamwell.errors import InvalidInput
from dreamwell.replicate.changes import FORMAT, line_of

SUFFIX = ".changes"
MOST_BYTES = 64 * 2**20
"""Of a file, packed or unpacked. We write far less."""

_MAGIC = "dreamwell-changes"
_NONCE_BYTES = 12
_DAMAGED = "It is damaged, or has not arrived whole yet."


class Unreadable(InvalidInput):
    """A file that has to be skipped."""


class Locked(Unreadable):
    """A whole file that was written with another passphrase, or none."""


class Contents(NamedTuple):
    writer: dict[str, str]
    """The "store", its "machine", and the time "at" which it wrote."""
    records: list[Any]


class Codec:
    def __init__(self, passphrase: str | None, keys: dict[str, str]) -> None:
        """`keys` is a cache by salt, to which this adds the keys that prove right."""
        self._passphrase, self._keys = passphrase, keys
        self._derived: dict[str, str] = {}

    def packed(self, writer: dict[str, str], lines: list[bytes]) -> bytes:
        body = _gzipped(b"\n".join([line_of(writer), *lines]))
        salt = None
        if self._passphrase is not None:
            # Stores take up each other's salt, so that a folder seldom needs a second key.
            salt, nonce = min(self._keys, default=os.urandom(16).hex()), os.urandom(_NONCE_BYTES)
            self._keys[salt] = self._key(salt)
            body = nonce + self._cipher(salt).encrypt(nonce, body, _MAGIC.encode())
        header = {"is": _MAGIC, "format": FORMAT, "salt": salt, "sha256": sha256(body).hexdigest()}
        return line_of(header) + b"\0" + body

    def read(self, path: Path) -> Contents:
        """Raises Unreadable, or OSError."""
        if not path.is_file() and path.exists():
            raise Unreadable("It is no ordinary file.")
        with path.open("rb") as file:
            salt, body = _split(file.read(MOST_BYTES + 1))
        if (salt is None) != (self._passphrase is None):
            raise Locked("It is encrypted." if salt else "It is not encrypted.")
        unpacker = zlib.decompressobj(wbits=31)
        try:
            text = unpacker.decompress(self._opened(salt, body) if salt else body, MOST_BYTES + 1)
            _require_small(text)
            writer, *records = map(json.loads, text.split(b"\n"))
            named = {name: str(writer[name])[:100] for name in ("store", "machine", "at")}
            line_of(named)
        except Unreadable:
            raise
        except (zlib.error, ValueError, KeyError, TypeError, RecursionError) as error:
            raise Unreadable(_DAMAGED) from error
        return Contents(named, records)

    def _opened(self, salt: str, body: bytes) -> bytes:
        from cryptography.exceptions import InvalidTag

        nonce, sealed = body[:_NONCE_BYTES], body[_NONCE_BYTES:]
        try:
            opened: bytes = self._cipher(salt).decrypt(nonce, sealed, _MAGIC.encode())
        except InvalidTag:
            raise Locked("It was written with another passphrase, or was altered.") from None
        self._keys[salt] = self._key(salt)
        return opened

    def _cipher(self, salt: str) -> Any:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        return AESGCM(bytes.fromhex(self._key(salt)))

    def _key(self, salt: str) -> str:
        if key := self._keys.get(salt) or self._derived.get(salt):
            return key
        from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

        # Keyboards differ in how they send accents. The costs are those that OWASP advises.
        words = normalize("NFC", self._passphrase or "").encode()
        self._derived[salt] = Scrypt(bytes.fromhex(salt), 32, n=2**17, r=8, p=1).derive(words).hex()
        return self._derived[salt]


def _gzipped(text: bytes) -> bytes:
    """In blocks of random sizes, so that a file is unlike the one that it replaces.

    Git would take it for that one renamed, and report a conflict if two machines both replace it.
    """
    packer, parts, start = zlib.compressobj(wbits=31), [], 0
    least = min(max(len(text) // 8, 256), 16 * 1024)
    while start < len(text):
        end = start + least + randbelow(least)
        parts += [packer.compress(text[start:end]), packer.flush(zlib.Z_SYNC_FLUSH)]
        start = end
    return b"".join([*parts, packer.flush()])


def _split(data: bytes) -> tuple[str | None, bytes]:
    """The salt and the body. The checksum tells damage from a wrong passphrase."""
    _require_small(data)
    start, _, body = data.partition(b"\0")
    try:
        header = json.loads(start[:1000])
        is_newer = header["is"] == _MAGIC and header["format"] > FORMAT
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise Unreadable(_DAMAGED) from error
    if is_newer:
        raise Unreadable(f"It has format {header['format']}; upgrade Dreamwell to read it.")
    salt = header.get("salt")
    is_salt = salt is None or (isinstance(salt, str) and re.fullmatch("[0-9a-f]{32}", salt))
    if not is_salt or header.get("sha256") != sha256(body).hexdigest():
        raise Unreadable(_DAMAGED)
    return salt, body


def _require_small(data: bytes) -> None:
    if len(data) > MOST_BYTES:
        raise Unreadable(f"It is over the limit of {MOST_BYTES:,} bytes; remove it.")
