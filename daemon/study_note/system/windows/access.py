"""Access lists, which do on Windows what a file's mode does elsewhere."""

from __future__ import annotations

import sys

assert sys.platform == "win32"

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import pywintypes
import win32api
import win32security

_SYSTEM, _ADMINISTRATORS, _OWNER = "S-1-5-18", "S-1-5-32-544", "S-1-3-4"


@contextmanager
def raising_os_errors(path: str | None = None) -> Iterator[None]:
    """Turn pywin32's errors into the `OSError`s that the rest of the program expects."""
    try:
        yield
    except pywintypes.error as error:
        raise OSError(0, error.strerror, path, error.winerror) from None


def for_a_private_file() -> Any:
    """Return the security attributes of a file or folder that no other ordinary user can open.

    Its owner is named besides this user, since a network drive may know us by another account.
    """
    return _allowing(this_user(), _OWNER, _SYSTEM, _ADMINISTRATORS, inherited="OICI")


def for_this_user_alone() -> Any:
    return _allowing(this_user(), inherited="")


def admits_others(path: str) -> bool:
    """Whether a file's access list gives any right to another ordinary user."""
    with raising_os_errors(path):
        entries = _descriptor_of(path).GetSecurityDescriptorDacl()
    if entries is None:  # a drive without access lists
        return True
    admitted = {
        win32security.ConvertSidToStringSid(account)
        for (kind, _), *_, account in map(entries.GetAce, range(entries.GetAceCount()))
        if kind == win32security.ACCESS_ALLOWED_ACE_TYPE
    }
    return bool(admitted - {this_user(), _OWNER, _SYSTEM, _ADMINISTRATORS})


def copy_list(source: str, target: str) -> None:
    with suppress(pywintypes.error):  # some drives have no lists, or do not let us change them
        what = win32security.DACL_SECURITY_INFORMATION
        win32security.SetFileSecurity(target, what, _descriptor_of(source))


def own_token() -> Any:
    return win32security.OpenProcessToken(win32api.GetCurrentProcess(), win32security.TOKEN_READ)


def _descriptor_of(path: str) -> Any:
    return win32security.GetFileSecurity(path, win32security.DACL_SECURITY_INFORMATION)


def _allowing(*accounts: str, inherited: str) -> Any:
    # In this notation, `D:P` takes nothing from the folder above, and `FA` is full access.
    text = "D:P" + "".join(f"(A;{inherited};FA;;;{account})" for account in accounts)
    attributes = pywintypes.SECURITY_ATTRIBUTES()
    attributes.bInheritHandle = False
    attributes.SECURITY_DESCRIPTOR = (
        win32security.ConvertStringSecurityDescriptorToSecurityDescriptor(
            text, win32security.SDDL_REVISION_1
        )
    )
    return attributes


@cache
def this_user() -> str:
    account, _ = win32security.GetTokenInformation(own_token(), win32security.TokenUser)
    return str(win32security.ConvertSidToStringSid(account))
