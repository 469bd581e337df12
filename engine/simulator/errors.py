"""Misuse of the simulator, under the codes that the board's SDK would return."""

from enum import IntEnum
from pathlib import Path

from ruyi.engine.support.errors import RuyiError


class ErrorCode(IntEnum):
    """`HI_ERR_SVP_NNIE_*`, and with `RUNTIME_` the codes of the library that runs model groups."""

    INVALID_DEVID = 0xA0338001
    INVALID_CHNID = 0xA0338002
    ILLEGAL_PARAM = 0xA0338003
    EXIST = 0xA0338004
    UNEXIST = 0xA0338005
    NULL_PTR = 0xA0338006
    NOT_CONFIG = 0xA0338007
    NOT_SUPPORT = 0xA0338008
    NOT_PERM = 0xA0338009
    NOMEM = 0xA033800C
    NOBUF = 0xA033800D
    BUF_EMPTY = 0xA033800E
    BUF_FULL = 0xA033800F
    NOTREADY = 0xA0338010
    BADADDR = 0xA0338011
    BUSY = 0xA0338012
    SYS_TIMEOUT = 0xA0338040
    QUERY_TIMEOUT = 0xA0338041
    CFG_ERR = 0xA0338042
    OPEN_FILE = 0xA0338043
    READ_FILE = 0xA0338044
    WRITE_FILE = 0xA0338045
    RUNTIME_BAD_STATE = 0xFF000F01
    RUNTIME_MODEL_NOT_LOADED = 0xFF000F02
    RUNTIME_NULL_PTR = 0xFF000F03
    RUNTIME_ILLEGAL_PARAM = 0xFF000F04
    RUNTIME_SDK_ERROR = 0xFF000F05
    RUNTIME_NOMEM = 0xFF000F06


class DeviceError(RuyiError):
    def __init__(self, code: ErrorCode, cause: str, hint: str = "", path: Path | None = None) -> None:
        super().__init__(f"{cause} ({code.name}, 0x{code:08X})", hint, path)
        self.code, self.misuse, self._arguments = code, cause, (code, cause, hint, path)

    def __reduce__(self) -> tuple[type["DeviceError"], tuple[object, ...]]:
        return DeviceError, self._arguments


class CacheWarning(UserWarning):
    """On the board this would give wrong results and no error."""


class PluginFailure(Exception):
    """What a library says or did wrong."""


def require_parameter(condition: object, cause: str, hint: str = "") -> None:
    if not condition:
        raise DeviceError(ErrorCode.ILLEGAL_PARAM, cause, hint)
