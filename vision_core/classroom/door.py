"""The passcode, and the signed ticket that a browser gets for it."""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from itsdangerous import BadData, URLSafeSerializer

from vision_core import workspace
from vision_core.data.access import HOST
from vision_core.data.names import plain
from vision_core.errors import VisionLabError

DIGITS = 9
FREE_GUESSES, SECONDS_A_GUESS = 10, 3.0
MOST_VISITORS = 200
NAME_LENGTH = 20


class Register(workspace.Stored):
    secret: str  # signs the tickets
    visitors: int = 0  # how many there have ever been


class TooSoonError(VisionLabError):
    """The guess was not looked at."""


@dataclass(frozen=True)
class Ticket:
    owner: str  # as runs and datasets record it
    opening: str  # of the door that gave it

    @property
    def name(self) -> str:
        return self.owner.rpartition(" #")[0]


class Door:
    """One for each start of the server, with new keys. An older ticket opens nothing, but still says who one is."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.passcode = f"{secrets.randbelow(10**DIGITS):0{DIGITS}}"
        self.class_key, self.host_key, self._opening = (secrets.token_urlsafe(12) for _ in range(3))
        self.visitors: set[str] = set()
        self._signer = URLSafeSerializer(_register(newcomers=0).secret)
        self.read = lru_cache(4 * MOST_VISITORS)(self._read)  # a page asks dozens of times
        self._clock = clock
        self._paid_off: dict[str, float] = {}  # when each device's wrong guesses are forgotten

    @property
    def spoken_passcode(self) -> str:
        return " ".join(self.passcode[start : start + 3] for start in range(0, DIGITS, 3))

    def holder(self, cookie: str) -> str | None:
        """Whom this cookie lets in."""
        ticket = self.read(cookie)
        return ticket.owner if ticket and ticket.opening == self._opening else None

    def admit_host(self, key: str) -> str | None:
        return self._cookie(HOST) if _same(key, self.host_key) else None

    def is_class_key(self, key: str) -> bool:
        return _same(key, self.class_key)

    def admit(self, name: str, guess: str, device: str, old_cookie: str = "") -> str:
        """A cookie. The class key is too long to guess, so it works even on a device that has to wait."""
        if not self.is_class_key(guess):
            self._check("".join(filter(str.isalnum, guess)), device)
        name = "".join(filter(str.isprintable, plain(name)))[:NAME_LENGTH].strip()
        if not name:
            raise VisionLabError("Type your name.")
        # Another name on the same tablet is another person.
        if (old := self.read(old_cookie)) and old.name.casefold() == name.casefold():
            owner = old.owner
        elif len(self.visitors) >= MOST_VISITORS:
            raise VisionLabError(f"The class is full: {MOST_VISITORS} have joined.")
        else:
            try:
                owner = f"{name} #{_register(newcomers=1).visitors}"
            except OSError as error:
                problem = "disk is full" if workspace.is_disk_full(error) else "computer could not save your name"
                raise VisionLabError(f"The host's {problem}. Tell the host, then try again.") from error
        self.visitors.add(owner)
        return self._cookie(owner)

    def _read(self, cookie: str) -> Ticket | None:
        try:
            return Ticket(*self._signer.loads(cookie))
        except BadData:
            return None

    def _check(self, guess: str, device: str) -> None:
        # Counted by device, so that a guesser holds up nobody else, and with no pause to sit out in parallel.
        now = self._clock()
        self._paid_off = {known: moment for known, moment in self._paid_off.items() if moment > now}
        owed = self._paid_off.get(device, now) - now
        if owed > (FREE_GUESSES - 1) * SECONDS_A_GUESS:
            raise TooSoonError("Too many wrong passcodes. Wait a few seconds, or scan the QR code.")
        if not _same(guess, self.passcode):
            self._paid_off[device] = now + owed + SECONDS_A_GUESS
            raise VisionLabError("That is not the passcode.")

    def _cookie(self, owner: str) -> str:
        return self._signer.dumps([owner, self._opening])


def _same(guess: str, secret: str) -> bool:
    return secrets.compare_digest(guess.encode(errors="replace"), secret.encode())


def _register(newcomers: int) -> Register:
    path = workspace.home() / "classroom" / "register.json"
    with workspace.lock("classroom"):
        path.parent.mkdir(mode=0o700, exist_ok=True)
        register = workspace.read_record(path, Register) if path.exists() else Register(secret=secrets.token_hex(32))
        register = register.model_copy(update={"visitors": register.visitors + newcomers})
        if newcomers or not path.exists():
            workspace.write_record(path, register)
    return register
