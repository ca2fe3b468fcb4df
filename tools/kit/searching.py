"""Searching as a program would."""

import json

from kit.world import cli


def titles(*words):
    result = cli("search", *words, "--json")
    assert result.returncode == 0, result.stderr
    return [hit["title"] for hit in json.loads(result.stdout)]
