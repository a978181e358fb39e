"""The colours and materials that one room keeps to."""

from dataclasses import dataclass

from numpy.random import Generator

from ....arrays import Floats
from ..paint import Finish, Paint, blend, palette, rgb, shades
from ..sampling import pick

# Each scheme is a pale wall, a strong wall, and four accents.
_SCHEMES = (
    "e6dfd0 4f7068 c98a2b 2f5560 a84c32 d9cdb4",
    "e8e4dc 34496b c9a24a 8fa6b8 9c4a38 3a4f73",
    "e9dcc6 b2633f 5d7048 d6a85a 7d3b2c cfc0a2",
    "dcdfd6 7f9672 c47b5f 3f5c48 e0c88f 6c8391",
    "e6dad2 b5837c 52616b c9a67a 7c3f4a 8fa08a",
    "d8dfe2 5f8aa3 e0b040 24465c c9674a b9c2c2",
    "e8dfc4 c99c3f 35585c 8f3a2e 66753f d1c4a6",
    "dfdbd3 4a4d52 b5692f 7a8a80 2f4a5e c7b99f",
    "e3d9c8 70333a 2f4f42 c29a52 a8705a 8c97a3",
)
_WOODS = palette("c4a071 ab7f52 8a6546 6e5039 d1b994 9c7250")
_METALS = palette("d1ac62 b8babd 3d3c3a c98a66")
_MISCELLANY = palette("8f2a24 24405e 2c523c d9cfb8 26262a c9822a e6e2d8 5a7f94 6b4a32")


@dataclass(frozen=True)
class Decor:
    """Its methods draw from `rng`, so that each call gives another thing that suits the room."""

    rng: Generator
    pale: Floats
    strong: Floats
    accents: Floats
    wood: Paint
    metal: Paint
    trim: Paint

    @classmethod
    def draw(cls, rng: Generator) -> "Decor":
        scheme = palette(pick(rng, _SCHEMES))
        wood = Paint(Finish.WOOD, rng.choice(_WOODS))
        trim = wood if rng.random() < 0.2 else Paint.of(Finish.SATIN, "e8e5dd")
        return cls(
            rng,
            scheme[0],
            blend(scheme[1], scheme[0], 0.05),
            scheme[2:],
            wood,
            Paint(Finish.METAL, rng.choice(_METALS)),
            trim,
        )

    def accent(self, finish: Finish) -> Paint:
        return Paint(finish, blend(shades(self.rng, self.accents, 1, 0.1)[0], self.pale, 0.05))

    def cloth(self) -> Paint:
        return self.accent(pick(self.rng, (Finish.FABRIC, Finish.PLAID, Finish.PRINT)))

    def pottery(self) -> Paint:
        if self.rng.random() < 0.3:
            return Paint(Finish.GLAZE, rgb("e6e2d8"))
        return self.accent(pick(self.rng, (Finish.GLAZE, Finish.GLAZE, Finish.MASONRY)))

    def joinery(self) -> Paint:
        painted = Paint(Finish.SATIN, self.strong)
        return pick(self.rng, (self.wood, self.wood, self.wood, painted, self.trim))

    def any_wood(self) -> Paint:
        return Paint(Finish.WOOD, self.rng.choice(_WOODS))

    def assorted(self, count: int) -> Floats:
        """Colours for books and packets, which only partly match the room."""
        return shades(self.rng, self.rng.permutation([*self.accents, *_MISCELLANY])[:8], count, 0.2)


BLACK = Paint.of(Finish.SATIN, "1f1f22")
PAPER = Paint.of(Finish.PLASTER, "e8e2d2")
STEEL = Paint.of(Finish.METAL, "c2c4c7")
