"""The tables of an audit file. A new format adds a script to `MIGRATIONS`, and never edits an old one."""

MIGRATIONS = [
    """
    CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE episodes (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL, raw_code TEXT NOT NULL, code TEXT NOT NULL,
        remark TEXT NOT NULL, is_unreadable INTEGER NOT NULL, secondary TEXT NOT NULL, patient_id TEXT NOT NULL,
        age INTEGER, sex TEXT, date TEXT NOT NULL, coder TEXT NOT NULL, specialty TEXT NOT NULL,
        chapter TEXT NOT NULL, is_added INTEGER NOT NULL
    );
    CREATE TABLE pieces (episode INTEGER NOT NULL, document INTEGER, line REAL, input_row INTEGER, text TEXT NOT NULL);
    CREATE INDEX pieces_by_episode ON pieces (episode);
    CREATE TABLE rejections (file TEXT, input_row INTEGER, id TEXT, reason TEXT);
    CREATE TABLE findings (
        episode INTEGER PRIMARY KEY, reason TEXT NOT NULL, suspicion REAL, flags INTEGER NOT NULL, edits TEXT NOT NULL,
        level TEXT, suggested TEXT, suggested_p REAL, recorded_p REAL, second_opinion TEXT NOT NULL,
        has_heading INTEGER
    );
    -- Holds all that the worklist sorts and filters by, so that opening an audit decrypts no reasons.
    CREATE INDEX findings_for_worklist ON findings (episode, suspicion, flags, level, has_heading);
    CREATE TABLE verdicts (
        episode INTEGER PRIMARY KEY, kind TEXT NOT NULL, code TEXT NOT NULL, error_key TEXT NOT NULL,
        comment TEXT NOT NULL, was_flagged INTEGER NOT NULL
    );
    CREATE TABLE sample (episode INTEGER PRIMARY KEY, stratum TEXT NOT NULL, was_seen INTEGER NOT NULL);
    CREATE TABLE seen (episode INTEGER PRIMARY KEY);
    CREATE TABLE trail (
        number INTEGER PRIMARY KEY, time TEXT NOT NULL, who TEXT NOT NULL, action TEXT NOT NULL, episode INTEGER,
        before TEXT, after TEXT
    );
    CREATE TRIGGER trail_is_not_changed BEFORE UPDATE ON trail BEGIN SELECT RAISE(ABORT, 'append only'); END;
    CREATE TRIGGER trail_is_not_cut BEFORE DELETE ON trail BEGIN SELECT RAISE(ABORT, 'append only'); END;
    CREATE TRIGGER record_stands BEFORE UPDATE ON episodes BEGIN SELECT RAISE(ABORT, 'never overwritten'); END;
    CREATE TRIGGER record_stays BEFORE DELETE ON episodes BEGIN SELECT RAISE(ABORT, 'never overwritten'); END;
    """,
]
