"""The catalogue's tables. It is a cache, so a new version replaces it and migrates nothing."""

VERSION = 6

# `identity` is null for other people's files, which are kept so that they are read only once.
# Those that `include` names have one, but no `index_row`. Of a note's copies, one is `listed`.
_FILES = """
    CREATE TABLE folders (path TEXT PRIMARY KEY, stamp TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE card_syntax (settings TEXT NOT NULL);
    CREATE TABLE files (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        folder TEXT NOT NULL,
        name TEXT NOT NULL,
        stamp TEXT NOT NULL,
        path TEXT NOT NULL,
        identity TEXT,
        topic TEXT,
        index_row TEXT,
        tags TEXT,
        problem TEXT,
        listed INTEGER NOT NULL DEFAULT 0,
        is_counted INTEGER NOT NULL DEFAULT 0,
        has_words INTEGER NOT NULL DEFAULT 0,
        has_cards INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX stamps ON files (folder, name, stamp);
    CREATE INDEX copies ON files (identity);
    CREATE INDEX listing ON files (topic, folder, name, index_row, listed)
        WHERE listed AND index_row IS NOT NULL;
    CREATE INDEX by_topic ON files (topic, name, listed) WHERE listed;
    CREATE INDEX unlisted ON files (identity) WHERE identity IS NOT NULL AND NOT listed;
    CREATE INDEX unreadable ON files (path) WHERE problem IS NOT NULL;
    CREATE INDEX not_has_words ON files (id) WHERE identity IS NOT NULL AND NOT has_words;
    CREATE INDEX not_has_cards ON files (id) WHERE identity IS NOT NULL AND NOT has_cards
"""

# The index names the most shared tags after every turn, so they are kept counted.
_OLD_TAGS = "tag IN (SELECT value FROM json_each(old.tags))"
_UNCOUNT = f"""DELETE FROM tagged WHERE {_OLD_TAGS} AND path = old.path; \
    UPDATE tag_counts SET notes = notes - 1 WHERE {_OLD_TAGS}"""
_TAGS = f"""
    CREATE TABLE tagged (tag TEXT, path TEXT, file INTEGER, PRIMARY KEY (tag, path)) WITHOUT ROWID;
    CREATE TABLE tag_counts (tag TEXT PRIMARY KEY, notes INTEGER) WITHOUT ROWID;
    CREATE INDEX most_shared ON tag_counts (notes DESC, tag) WHERE notes > 1;
    CREATE INDEX uncounted ON files (id) WHERE listed AND tags NOT NULL AND NOT is_counted;
    CREATE TRIGGER uncount_gone AFTER DELETE ON files WHEN old.is_counted BEGIN {_UNCOUNT}; END;
    CREATE TRIGGER uncount_copy AFTER UPDATE OF listed ON files WHEN old.is_counted > new.listed
        BEGIN {_UNCOUNT}; UPDATE files SET is_counted = 0 WHERE id = old.id; END
"""

# `texts` has all the words of a passage, and `subjects` the stems of those that name its subject.
# A section that a link may lead to is `linkable`, with what `sameness.py` compares of it.
_WORDS = """
    CREATE TABLE passages (
        id INTEGER PRIMARY KEY, file INTEGER, section TEXT, line INTEGER, title TEXT,
        began_at REAL, touched_at REAL, tags TEXT, digest TEXT, is_named INTEGER
    );
    CREATE INDEX passages_of ON passages (file);
    CREATE INDEX by_time ON passages (touched_at);
    CREATE INDEX digests ON passages (digest);
    CREATE INDEX sections ON passages (section);
    CREATE TABLE linkable (id INTEGER PRIMARY KEY, gist TEXT);
    CREATE VIRTUAL TABLE texts USING fts5(
        title, concepts, question, body, answers, code, tokenize = 'porter unicode61'
    );
    CREATE VIRTUAL TABLE stems USING fts5vocab(texts, row);
    CREATE VIRTUAL TABLE subjects USING fts5(
        named, asked, characters, tokenize = "unicode61 tokenchars '+#'"
    );
    CREATE TABLE vectors (digest TEXT PRIMARY KEY, model TEXT, numbers BLOB);
    CREATE TRIGGER forget_words AFTER DELETE ON passages BEGIN
        DELETE FROM texts WHERE rowid = old.id; DELETE FROM subjects WHERE rowid = old.id; END;
    CREATE TRIGGER forget_subject AFTER DELETE ON passages BEGIN
        DELETE FROM linkable WHERE id = old.id; END;
    CREATE TRIGGER forget_passages AFTER DELETE ON files BEGIN
        DELETE FROM passages WHERE file = old.id; END
"""

# A passage `is_named` if a model, or a file's aliases, named its subject, or if it has no text.
_NAMES = """
    CREATE INDEX unnamed ON passages (file) WHERE NOT is_named;
    CREATE TABLE names (
        name TEXT, passage INTEGER, form TEXT, called TEXT, is_main INTEGER, is_distinct INTEGER,
        PRIMARY KEY (name, called, passage)
    ) WITHOUT ROWID;
    CREATE INDEX names_of ON names (passage);
    CREATE TABLE synonyms (passage INTEGER, one TEXT, other TEXT);
    CREATE INDEX synonyms_of ON synonyms (passage);
    CREATE TRIGGER forget_names AFTER DELETE ON passages BEGIN
        DELETE FROM names WHERE passage = old.id; DELETE FROM synonyms WHERE passage = old.id; END
"""

# A link that the person deleted has no `address`. One is `checked` until either end changes.
# `wikilinks` has the names that passages link to, and `aliases` those that files answer to.
_LINKS = """
    CREATE TABLE links (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        file INTEGER, section TEXT, target TEXT, address TEXT, checked INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX links_of ON links (file);
    CREATE INDEX links_to ON links (target);
    CREATE INDEX unchecked ON links (file) WHERE NOT checked AND address != '';
    CREATE TRIGGER check_links AFTER DELETE ON passages BEGIN
        UPDATE links SET checked = 0 WHERE target = old.section; END;
    CREATE TABLE wikilinks (file INTEGER, passage INTEGER, name TEXT);
    CREATE INDEX wikilinks_of ON wikilinks (file);
    CREATE INDEX wikilinks_to ON wikilinks (name);
    CREATE TABLE aliases (file INTEGER, name TEXT);
    CREATE INDEX aliases_of ON aliases (file);
    CREATE TRIGGER forget_links AFTER DELETE ON files BEGIN
        DELETE FROM links WHERE file = old.id; DELETE FROM wikilinks WHERE file = old.id; END;
    CREATE TRIGGER forget_aliases AFTER DELETE ON files BEGIN
        DELETE FROM aliases WHERE file = old.id; END
"""

# A card's `marker` is the id that its note gives it: a copy that was rewritten has the same
# marker as its original, and an `id` of its own. A repeat is a question that was asked again.
# `twins` has the pairs of cards that ask the same, by row, for each card that `is_compared`.
_CARDS = """
    CREATE TABLE cards (
        file INTEGER, id TEXT, marker TEXT, front TEXT, back TEXT, hints TEXT,
        section TEXT, line INTEGER, end INTEGER, correction TEXT, answer_digest TEXT,
        point TEXT, concepts TEXT, is_compared INTEGER
    );
    CREATE INDEX cards_of ON cards (file);
    CREATE INDEX cards_by_id ON cards (id);
    CREATE INDEX cards_by_marker ON cards (marker);
    CREATE INDEX cards_in ON cards (section);
    CREATE INDEX renamed ON cards (marker) WHERE id != marker;
    CREATE INDEX corrected ON cards (correction) WHERE correction != '';
    CREATE INDEX uncompared ON cards (file) WHERE NOT is_compared;
    CREATE VIRTUAL TABLE card_words USING fts5(words, tokenize = 'porter unicode61');
    CREATE TABLE twins (one INTEGER, other INTEGER, PRIMARY KEY (one, other)) WITHOUT ROWID;
    CREATE INDEX twins_back ON twins (other);
    CREATE TRIGGER forget_card_words AFTER DELETE ON cards BEGIN
        DELETE FROM card_words WHERE rowid = old.rowid; END;
    CREATE TRIGGER forget_twins AFTER DELETE ON cards BEGIN
        DELETE FROM twins WHERE one = old.rowid OR other = old.rowid; END;
    CREATE TABLE repeats (file INTEGER, section TEXT, title TEXT, earlier TEXT, at REAL);
    CREATE INDEX repeats_of ON repeats (file);
    CREATE TRIGGER forget_cards AFTER DELETE ON files BEGIN
        DELETE FROM cards WHERE file = old.id; DELETE FROM repeats WHERE file = old.id; END
"""

TABLES = ";\n".join(part.strip() for part in (_FILES, _TAGS, _WORDS, _NAMES, _LINKS, _CARDS))


def lacking(flag: str) -> str:
    """Return SQL for the files that lack `flag`. It names the index, or SQLite scans them all."""
    return f"files INDEXED BY not_{flag} WHERE identity IS NOT NULL AND NOT {flag}"
