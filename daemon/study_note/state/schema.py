"""The recorder's tables. Released migrations never change: append a new one."""

# An index is made with this, so another test needs another name and a new migration.
IS_TROUBLED = (
    "coalesce(json_extract(memory, '$.log_problem'), json_extract(memory, '$.notice'), "
    "json_extract(memory, '$.notice_at'), json_extract(memory, '$.damaged'), "
    "json_extract(memory, '$.unpaired')) NOT NULL"
)

MIGRATIONS = [
    """
    CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE conversations (name TEXT PRIMARY KEY, memory TEXT NOT NULL);
    CREATE TABLE turns (
        number INTEGER PRIMARY KEY,
        conversation TEXT NOT NULL,
        turn_id TEXT NOT NULL,
        answer_id TEXT NOT NULL,
        began_at REAL NOT NULL,
        state TEXT NOT NULL,
        origin TEXT NOT NULL,
        granted_at REAL NOT NULL,
        queued_at REAL NOT NULL,
        not_before REAL NOT NULL,
        attempts INTEGER NOT NULL DEFAULT 0,
        invalid_replies INTEGER NOT NULL DEFAULT 0,
        stalls INTEGER NOT NULL DEFAULT 0,
        problem TEXT,
        turn TEXT,
        draft TEXT,
        UNIQUE (conversation, turn_id, answer_id)
    );
    CREATE INDEX unfinished ON turns (conversation, state) WHERE turn IS NOT NULL;
    CREATE TABLE usage (
        day TEXT PRIMARY KEY,
        requests INTEGER NOT NULL DEFAULT 0,
        input_tokens INTEGER NOT NULL DEFAULT 0,
        output_tokens INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE folders (path TEXT PRIMARY KEY, stamp TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE files (
        folder TEXT NOT NULL,
        name TEXT NOT NULL,
        stamp TEXT NOT NULL,
        conversation TEXT,
        topic TEXT,
        index_row TEXT,
        listed INTEGER NOT NULL,
        PRIMARY KEY (folder, name)
    ) WITHOUT ROWID;
    CREATE INDEX notes_of ON files (conversation) WHERE conversation IS NOT NULL;
    CREATE INDEX listing ON files (topic, folder, name, index_row, listed) WHERE listed
    """,
    # The catalogue has a database of its own.
    "DROP TABLE files;\nDROP TABLE folders",
    # The vault's marks that this computer has taken up, and how much it has `erased` for each.
    """
    CREATE TABLE forgotten (
        key TEXT NOT NULL, mark TEXT NOT NULL, erased TEXT NOT NULL, PRIMARY KEY (key, mark)
    ) WITHOUT ROWID
    """,
    f"CREATE INDEX troubled ON conversations (name) WHERE {IS_TROUBLED}",
]
