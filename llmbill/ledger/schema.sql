-- The ledger holds what the logs said, and never a computed cost. Times are microseconds since 1970, in UTC.
CREATE TABLE llmbill (schema_version INTEGER NOT NULL);
INSERT INTO llmbill VALUES (1);

CREATE TABLE sources (
    id INTEGER NOT NULL,
    path VARCHAR NOT NULL,
    options VARCHAR NOT NULL,   -- The --map, --set and --date that it was read with, as JSON.
    progress VARCHAR NOT NULL,  -- Checksums and the place to go on from, as JSON.
    stat VARCHAR NOT NULL,      -- Of the file when it was read. While it stays equal, there is nothing new.
    first_line VARCHAR NOT NULL,  -- A hash of it; empty for a pipe.
    ingested BIGINT NOT NULL,
    lines BIGINT NOT NULL,
    -- These follow from the parts.
    calls BIGINT DEFAULT 0,
    duplicates BIGINT DEFAULT 0,
    shared_ids BIGINT DEFAULT 0,  -- Calls whose short id another call has too.
    first BIGINT,
    last BIGINT
);

-- Sources whose calls without an id are the same calls.
CREATE TABLE copies (source INTEGER NOT NULL, family INTEGER NOT NULL);

-- All that decides a part's rates, apart from its time and its prompt size.
CREATE TABLE specs (
    id BIGINT NOT NULL,
    provider VARCHAR,
    model VARCHAR,
    tier VARCHAR,
    region VARCHAR,
    unit VARCHAR,
    step VARCHAR,
    refusal VARCHAR,
    covered BOOLEAN,
    problem VARCHAR,
    unknown VARCHAR
);

-- A record of a call has one row for each iteration, modality and tool. Part 0 stands for the call.
CREATE TABLE parts (
    source INTEGER,
    line BIGINT,
    record BIGINT,
    open BOOLEAN,   -- From an unfinished line or stream: read again when the file grows.
    part SMALLINT,
    turn SMALLINT,  -- The order of its iteration.
    spec BIGINT,
    time BIGINT,
    grain TINYINT,  -- 0 an instant, 1 a day, 2 a month, 3 undated.
    rank TINYINT,   -- 0 no usage, 1 not billed, 2 part of a stream, 3 a tracer's summary, 4 whole.
    said BIGINT,    -- The whole call's output.
    latency BIGINT,
    ttft BIGINT,
    prompt BIGINT,
    input BIGINT,
    cache_read BIGINT,
    cache_write BIGINT,
    cache_write_long BIGINT,
    output BIGINT,
    thinking BIGINT,
    uses BIGINT,
    id VARCHAR,
    task_id VARCHAR,
    feature VARCHAR,
    tenant VARCHAR,
    tags VARCHAR,  -- As JSON.
    beaten BOOLEAN  -- By another record of the same call.
);

CREATE TABLE rejects (
    source INTEGER,
    line BIGINT,
    reason VARCHAR,
    open BOOLEAN,
    due BIGINT,  -- Until then, it is taken for a line that is still being written.
    accepted BOOLEAN
);
