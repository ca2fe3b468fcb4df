"""The variables that send Codex's requests elsewhere."""

from study_note.hosts.codex import HOST
from study_note.hosts.variables import RouteVariables

VARIABLES = RouteVariables(
    HOST.home_variable,
    routing=["OPENAI_BASE_URL", "CODEX_OSS_BASE_URL"],
    clouds=[],
    keys=["CODEX_API_KEY"],
)
