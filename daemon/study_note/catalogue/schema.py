"""The catalogue's tables. It is a cache, so a new version replaces it and migrates nothing."""

VERSION = 4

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
# A section that a link may lead to is `linkable`, and `spread` counts those that have each term.
# Under the empty term it counts them all.
_SUBJECT_TERMS = "SELECT key FROM json_each({}.subject, '$.weights') UNION ALL SELECT ''"
_WORDS = f"""
    CREATE TABLE passages (
        id INTEGER PRIMARY KEY, file INTEGER, section TEXT, line INTEGER, title TEXT,
        began_at REAL, touched_at REAL, tags TEXT, digest TEXT
    );
    CREATE INDEX passages_of ON passages (file);
    CREATE INDEX by_time ON passages (touched_at);
    CREATE INDEX digests ON passages (digest);
    CREATE INDEX sections ON passages (section);
    CREATE TABLE linkable (id INTEGER PRIMARY KEY, subject TEXT);
    CREATE VIRTUAL TABLE texts USING fts5(
        title, concepts, question, body, answers, tokenize = 'porter unicode61'
    );
    CREATE VIRTUAL TABLE stems USING fts5vocab(texts, row);
    CREATE VIRTUAL TABLE subjects USING fts5(
        named, asked, characters, tokenize = "unicode61 tokenchars '+#'"
    );
    CREATE TABLE spread (term TEXT PRIMARY KEY, sections INTEGER) WITHOUT ROWID;
    CREATE TABLE vectors (digest TEXT PRIMARY KEY, model TEXT, numbers BLOB);
    CREATE TRIGGER count_terms AFTER INSERT ON linkable BEGIN
        INSERT INTO spread SELECT key, 1 FROM ({_SUBJECT_TERMS.format("new")}) WHERE true
        ON CONFLICT DO UPDATE SET sections = sections + 1; END;
    CREATE TRIGGER uncount_terms AFTER DELETE ON linkable BEGIN
        UPDATE spread SET sections = sections - 1
        WHERE term IN ({_SUBJECT_TERMS.format("old")}); END;
    CREATE TRIGGER forget_words AFTER DELETE ON passages BEGIN
        DELETE FROM texts WHERE rowid = old.id; DELETE FROM subjects WHERE rowid = old.id; END;
    CREATE TRIGGER forget_subject AFTER DELETE ON passages BEGIN
        DELETE FROM linkable WHERE id = old.id; END;
    CREATE TRIGGER forget_passages AFTER DELETE ON files BEGIN
        DELETE FROM passages WHERE file = old.id; END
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
_CARDS = """
    CREATE TABLE cards (
        file INTEGER, id TEXT, marker TEXT, front TEXT, back TEXT, hints TEXT,
        section TEXT, line INTEGER, end INTEGER, correction TEXT, answer_digest TEXT
    );
    CREATE INDEX cards_of ON cards (file);
    CREATE INDEX cards_by_id ON cards (id);
    CREATE INDEX cards_by_marker ON cards (marker);
    CREATE INDEX cards_in ON cards (section);
    CREATE INDEX renamed ON cards (marker) WHERE id != marker;
    CREATE INDEX corrected ON cards (correction) WHERE correction != '';
    CREATE TABLE repeats (file INTEGER, section TEXT, title TEXT, earlier TEXT, at REAL);
    CREATE INDEX repeats_of ON repeats (file);
    CREATE TRIGGER forget_cards AFTER DELETE ON files BEGIN
        DELETE FROM cards WHERE file = old.id; DELETE FROM repeats WHERE file = old.id; END
"""

TABLES = ";\n".join(part.strip() for part in (_FILES, _TAGS, _WORDS, _LINKS, _CARDS))


def lacking(flag: str) -> str:
    """Return SQL for the files that lack `flag`. It names the index, or SQLite scans them all."""
    return f"files INDEXED BY not_{flag} WHERE identity IS NOT NULL AND NOT {flag}"
