"""rdata's parser, quicker on text, and able to pass over whatever else a workspace holds."""

import struct
from functools import cache
from typing import Any

from rdata.parser import DEFAULT_ALTREP_MAP, RData, RObject, RObjectType, parse_data
from rdata.parser._parser import BYTECODE_SPECIAL_SET, parse_r_object_info
from rdata.parser._xdr import ParserXDR

_INTEGER, _STRING_HEAD = struct.Struct(">i"), struct.Struct(">ii")
# The types that rdata lacks, numbered as in "R Internals".
_WEAK_REFERENCE, _RAW = 23, 24
_NAMED = (247, 248, 249)  # rdata reads the last, a namespace, in an assert that the bundle drops
_BARE = (250, 252)  # the base namespace, and the value of an unbound name
_HAS_ATTRIBUTES = 1 << 9
_info = cache(parse_r_object_info)


def parse(body: bytes) -> RData:
    if not body.startswith(b"X\n"):  # not R's usual binary format
        return parse_data(body, extension=".rds")
    data = memoryview(body)[2:]
    return _Parser(data, expand_altrep=True, altrep_constructor_dict=DEFAULT_ALTREP_MAP).parse_all()


class _Parser(ParserXDR):
    def parse_int(self) -> int:
        return _INTEGER.unpack(self.file.read(4))[0]

    def _strings(self) -> list[RObject]:
        read, seen, strings = self.file.read, dict[tuple[int, bytes | None], RObject](), []
        for _ in range(self.parse_int()):
            flags, length = _STRING_HEAD.unpack(read(8))
            key = (flags, read(length) if length >= 0 else None)
            if key not in seen:
                seen[key] = RObject(_info(flags), key[1], None)
            strings.append(seen[key])
        return strings

    def parse_R_object(
        self, reference_list: Any = None, bytecode_rep_list: Any = None, info_int: int | None = None
    ) -> RObject:
        references = [] if reference_list is None else reference_list
        if info_int is not None and RObjectType(info_int) in BYTECODE_SPECIAL_SET:
            return super().parse_R_object(references, bytecode_rep_list, info_int)
        start, flags = self.file.tell(), self.parse_int()
        type_, item = flags & 255, RObject(_info(RObjectType.NILVALUE.value), None, None)
        if type_ == RObjectType.STR.value:
            item = RObject(_info(flags), self._strings(), None)
        elif type_ == _RAW:
            self.file.read(self.parse_int())
        elif type_ in (_WEAK_REFERENCE, *_NAMED):
            references.append(item)
            if type_ != _WEAK_REFERENCE and self.parse_int() == 0:
                self._strings()
        elif type_ not in _BARE:
            self.file.seek(start)
            return super().parse_R_object(references)  # any byte code in it is numbered afresh
        if flags & _HAS_ATTRIBUTES:
            item.attributes = self.parse_R_object(references)
        return item
