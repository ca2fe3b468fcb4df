"""The calls that are particular to Windows. Docstrings here say only what `posix` does not."""

# A hook loads this, so each function imports what only it needs.
import sys

assert sys.platform == "win32"

from study_note.system.windows.desktop import (
    notify_desktop,
    open_on_desktop,
    own_folder,
    system_locale,
)
from study_note.system.windows.files import (
    change_stamp,
    copy_permissions,
    create_database,
    delete,
    entries_unless_link,
    is_link,
    is_placeholder,
    is_plain_folder,
    is_plain_name,
    is_private,
    make_folder,
    make_link,
    open_to_read,
    open_unless_link,
    private_opener,
    put_in_place_unless_taken,
    read_at,
    real_path,
    remove_empty_folder,
    remove_folder,
    renamed_at,
    sync_file,
    sync_folder,
    when_free,
)
from study_note.system.windows.pipes import (
    Connection,
    Listener,
    as_streams,
    connect,
    is_same_user,
)
from study_note.system.windows.processes import (
    OWN_PROCESS_GROUP,
    announce_readiness,
    command_for,
    computer_id,
    find_program,
    interrupt_this_process,
    kept_from_expansion,
    on_stop_request,
    process_group,
    release_free_memory,
    treat_stop_requests_as_ctrl_c,
    use_one_heap,
    user_id,
)
from study_note.system.windows.shell import on_failure_exit, shell_line, shell_words
from study_note.system.windows.terminal import (
    enable_line_editing,
    is_broken_output,
    prepare_streams,
    read_key,
)

SERVICE_MANAGER = "Windows Startup"
SHELL = "powershell"
END_OF_INPUT = "Ctrl-Z, Enter"
TEMPORARY_SUFFIX = ".windows.tmp"
HAS_WATCHES = False
LOCKED_BYTES = 1
FOLDER_VARIABLES: dict[str, str] = {}

__all__ = [
    "END_OF_INPUT",
    "FOLDER_VARIABLES",
    "HAS_WATCHES",
    "LOCKED_BYTES",
    "OWN_PROCESS_GROUP",
    "SERVICE_MANAGER",
    "SHELL",
    "TEMPORARY_SUFFIX",
    "Connection",
    "Listener",
    "announce_readiness",
    "as_streams",
    "change_stamp",
    "command_for",
    "computer_id",
    "connect",
    "copy_permissions",
    "create_database",
    "delete",
    "enable_line_editing",
    "entries_unless_link",
    "find_program",
    "interrupt_this_process",
    "is_broken_output",
    "is_link",
    "is_placeholder",
    "is_plain_folder",
    "is_plain_name",
    "is_private",
    "is_same_user",
    "kept_from_expansion",
    "make_folder",
    "make_link",
    "notify_desktop",
    "on_failure_exit",
    "on_stop_request",
    "open_on_desktop",
    "open_to_read",
    "open_unless_link",
    "own_folder",
    "prepare_streams",
    "private_opener",
    "process_group",
    "put_in_place_unless_taken",
    "read_at",
    "read_key",
    "real_path",
    "release_free_memory",
    "remove_empty_folder",
    "remove_folder",
    "renamed_at",
    "shell_line",
    "shell_words",
    "sync_file",
    "sync_folder",
    "system_locale",
    "treat_stop_requests_as_ctrl_c",
    "use_one_heap",
    "user_id",
    "when_free",
]
