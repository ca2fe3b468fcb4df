"""The catalogue's tables. It is a cache, so a new version replaces it and migrates nothing."""

VERSION = 1

# `identity` is null for other people's files, which are kept so that they are read only once.
# Of a note and its copies, one is `listed`. A card's `marker` is the id that its note gives it:
# a copy that was rewritten has the same marker as its original, and an `id` of its own.
TABLES = """
    CREATE TABLE folders (path TEXT PRIMARY KEY, stamp TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE files (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        folder TEXT NOT NULL,
        name TEXT NOT NULL,
        stamp TEXT NOT NULL,
        path TEXT NOT NULL,
        identity TEXT,
        topic TEXT,
        index_row TEXT,
        problem TEXT,
        listed INTEGER NOT NULL DEFAULT 0,
        has_words INTEGER NOT NULL DEFAULT 0,
        has_cards INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX stamps ON files (folder, name, stamp);
    CREATE INDEX copies ON files (identity);
    CREATE INDEX listing ON files (topic, folder, name, index_row, listed) WHERE listed;
    CREATE INDEX unlisted ON files (identity) WHERE identity IS NOT NULL AND NOT listed;
    CREATE INDEX unreadable ON files (path) WHERE problem IS NOT NULL;
    CREATE INDEX without_words ON files (id) WHERE identity IS NOT NULL AND NOT has_words;
    CREATE INDEX without_cards ON files (id) WHERE identity IS NOT NULL AND NOT has_cards;
    CREATE TABLE passages (id INTEGER PRIMARY KEY, file INTEGER, section TEXT, line INTEGER);
    CREATE INDEX passages_of ON passages (file);
    CREATE VIRTUAL TABLE texts USING fts5(title, body, answers, tokenize = 'porter unicode61');
    CREATE TABLE cards (
        file INTEGER, id TEXT, marker TEXT, front TEXT, back TEXT, hints TEXT,
        section TEXT, line INTEGER, end INTEGER, correction TEXT, answer_digest TEXT
    );
    CREATE INDEX cards_of ON cards (file);
    CREATE INDEX cards_by_id ON cards (id);
    CREATE INDEX cards_by_marker ON cards (marker);
    CREATE INDEX renamed ON cards (marker) WHERE id != marker;
    CREATE INDEX corrected ON cards (correction) WHERE correction != '';
    CREATE TRIGGER forget_words AFTER DELETE ON passages BEGIN
        DELETE FROM texts WHERE rowid = old.id; END;
    CREATE TRIGGER forget_passages AFTER DELETE ON files BEGIN
        DELETE FROM passages WHERE file = old.id; END;
    CREATE TRIGGER forget_cards AFTER DELETE ON files BEGIN
        DELETE FROM cards WHERE file = old.id; END
"""
