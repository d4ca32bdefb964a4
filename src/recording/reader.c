#include "recording/reader.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

#include "base/progress.h"
#include "recording/chunk.h"
#include "recording/connection.h"
#include "recording/rows.h"
#include "recording/stored.h"

enum { APPLICATION_ID_OFFSET = 68 };

struct reader {
    struct recording *recording;
    struct stored *stored;
    sqlite3 *db;
    struct chunk_codec codec;
    size_t indexed[TABLE_COUNT]; /* rows that the segments cover so far */
};

bool recording_is_file(const char *path)
{
    char header[APPLICATION_ID_OFFSET + sizeof(uint32_t)];
    uint32_t id = htonl(SCHEMA_APPLICATION_ID);
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    bool whole = fread(header, sizeof header, 1, file) == 1;
    fclose(file);
    return whole && memcmp(header, "SQLite format 3", 16) == 0 &&
           memcmp(header + APPLICATION_ID_OFFSET, &id, sizeof id) == 0;
}

static int take_attachment(struct recording *recording, struct chunk_codec *codec, const struct attachment_row *row,
                           struct error *err)
{
    struct arena *arena = &recording->arena;
    if (row->size < 0 || row->size > SCHEMA_ATTACHMENT_LIMIT)
        return error_set(err, "its size is out of range");
    void *bytes = arena_alloc(arena, (size_t)row->size + 1, 1);
    *ARRAY_PUSH(recording->attachments) =
        (struct attachment){arena_strdup(arena, row->kind), arena_strdup(arena, row->name), bytes, (size_t)row->size};
    return chunk_unpack_bytes(codec, row->data, bytes, (size_t)row->size, err);
}

/* Segments only make reading faster. Those that do not fit their table are passed over, and made anew. */
static void take_segment(struct reader *reader, struct segment segment)
{
    struct row_source *rows = &reader->stored->rows;
    for (enum table_id table = 0; table < TABLE_COUNT; table++) {
        size_t *indexed = &reader->indexed[table];
        if (!table_is_timed(table) || strcmp(segment.table, tables[table].name) != 0)
            continue;
        if ((size_t)segment.first_row != *indexed || segment.count < 1 || segment.count > SEGMENT_ROWS ||
            (size_t)segment.count > rows->counts[table] - *indexed || segment.first_device > segment.last_device ||
            segment.last_device >= rows->counts[TABLE_DEVICES] || segment.start_ns >= TIME_LIMIT_NS)
            return;
        segment.table = tables[table].name;
        *ARRAY_PUSH(rows->segments[table]) = segment;
        *indexed += (size_t)segment.count;
    }
}

static int take_row(struct reader *reader, enum table_id table, int64_t id, const void *row, struct error *err)
{
    struct recording *recording = reader->recording;
    const struct constant_row *constant = row;
    if (table_check_row(table, row, reader->stored->rows.counts, err) < 0)
        return -1;
    reader->stored->rows.counts[table]++;
    if (table == TABLE_ATTACHMENTS)
        return take_attachment(recording, &reader->codec, row, err);
    if (table == TABLE_ORIGINS) {
        const char *letters = *(const char *const *)row;
        if (!*letters || letters[strspn(letters, "mfc?")])
            return error_set(err, "it must be made of the letters m, f, c and ?");
    }
    if (table == TABLE_CONSTANTS)
        device_set(&recording->arena, &recording->devices.items[constant->device], constant->name, constant->value,
                   constant->origin);
    else if (table == TABLE_SEGMENTS)
        take_segment(reader, *(const struct segment *)row);
    else if (recording_add_row(recording, table, row) != (size_t)id)
        return error_set(err, "it repeats an earlier row");
    return 0;
}

struct table_reader {
    struct reader *reader;
    enum table_id table;
};

static int take_next_row(void *context, int64_t id, const void *row, struct error *err)
{
    const struct table_reader *of = context;
    size_t expected = of->reader->stored->rows.counts[of->table];
    if ((size_t)id != expected)
        return error_set(err, "row %zu is missing", expected);
    return take_row(of->reader, of->table, id, row, err) < 0 ? error_wrap(err, "row %lld", (long long)id) : 0;
}

static int read_table(struct reader *reader, enum table_id table, struct error *err)
{
    sqlite3_stmt *select = NULL;
    int status = schema_prepare_select(reader->db, table, "NOT INDEXED", &select, err);
    if (status == 0)
        status = schema_each(select, table, take_next_row, &(struct table_reader){reader, table}, err);
    sqlite3_finalize(select);
    return status;
}

static int query_count(sqlite3 *db, const char *expression, enum table_id table, size_t *out, struct error *err)
{
    sqlite3_stmt *query = NULL;
    char *sql = memory_printf("SELECT %s FROM %s", expression, tables[table].name);
    bool answered = sqlite3_prepare_v2(db, sql, -1, &query, NULL) == SQLITE_OK && sqlite3_step(query) == SQLITE_ROW;
    int status = answered ? 0 : error_set(err, "%s", sqlite3_errmsg(db));
    *out = answered && sqlite3_column_int64(query, 0) > 0 ? (size_t)sqlite3_column_int64(query, 0) : 0;
    sqlite3_finalize(query);
    free(sql);
    return status;
}

static int read_tables(struct reader *reader, unsigned parts, struct error *err)
{
    for (enum table_id table = 0; table < TABLE_COUNT; table++) {
        size_t *count = &reader->stored->rows.counts[table];
        bool stays_in_file = table_is_timed(table) || table == TABLE_SUMMARIES || table > TABLE_SEGMENTS ||
                             (table == TABLE_ATTACHMENTS && !(parts & PART_ATTACHMENTS));
        if (!schema_lacks(reader->db, table) &&
            (stays_in_file ? query_count(reader->db, "max(id) + 1", table, count, err)
                           : read_table(reader, table, err)) < 0)
            return error_wrap(err, "table %s", tables[table].name);
        if (table_is_interned(table)) /* some have a first row even where the file has none */
            *count = recording_count(reader->recording, table);
    }
    return 0;
}

/* Summaries cover the first launches of a file: all of them, unless the run was cut short or has no two alike. */
static int find_summarized(struct reader *reader, struct error *err)
{
    struct row_source *rows = &reader->stored->rows;
    size_t covered = 0, reached = 0, segments = 0, *count = &rows->counts[TABLE_SUMMARIES];
    if (*count && query_count(reader->db, "CASE WHEN min(count) > 0 AND count(*) = max(id) + 1 THEN total(count) END",
                              TABLE_SUMMARIES, &covered, err) < 0)
        return error_wrap(err, "table summaries");
    while (reached < covered && segments < rows->segments[TABLE_DISPATCHES].count)
        reached += (size_t)rows->segments[TABLE_DISPATCHES].items[segments++].count;
    if (!covered || reached != covered)
        *count = segments = 0;
    for (size_t i = 0; i < segments; i++)
        rows->segments[TABLE_DISPATCHES].items[i].is_summarized = true;
    for (size_t first = 0; first < *count; first += SEGMENT_ROWS)
        *ARRAY_PUSH(rows->segments[TABLE_SUMMARIES]) =
            (struct segment){.table = tables[TABLE_SUMMARIES].name,
                             .first_row = (int64_t)first,
                             .count = (int64_t)(*count - first < SEGMENT_ROWS ? *count - first : SEGMENT_ROWS)};
    return 0;
}

/* Reads the rows that no stored segment covers, which in format version 1 is all of them. */
static int index_the_rest(struct reader *reader, enum table_id table, struct error *err)
{
    struct row_source *source = &reader->stored->rows;
    size_t total = source->counts[table];
    if (reader->indexed[table] == total)
        return 0;
    void *rows = memory_alloc(SEGMENT_ROWS, tables[table].row_bytes);
    struct progress progress;
    progress_begin(&progress, "indexing the recording", total - reader->indexed[table]);
    int status = 0;
    for (size_t first = reader->indexed[table], count = 0; status == 0 && first < total; first += count) {
        count = total - first < SEGMENT_ROWS ? total - first : SEGMENT_ROWS;
        if ((status = source->read_rows(source, table, first, count, rows, err)) == 0)
            *ARRAY_PUSH(source->segments[table]) = segment_of_rows(table, first, count, rows);
        progress_advance(&progress, count);
    }
    progress_end(&progress);
    free(rows);
    return status;
}

/* Sampled counts are all fitted. NVIDIA's exact mode, and an AMD rank, copied some without noting which. */
static void infer_origins(struct reader *reader)
{
    struct recording *recording = reader->recording;
    struct stored *stored = reader->stored;
    const char *mode = recording_process_mode(recording, 0), *vendor = recording_property(recording, "vendor");
    bool copied_some = strcmp(mode, "exact") == 0 && !(vendor && strcmp(vendor, "amd") == 0);
    enum count_origin usual = strcmp(mode, "sample") == 0                 ? ORIGIN_FITTED
                              : copied_some || strcmp(mode, "mixed") == 0 ? ORIGIN_UNRECORDED
                                                                          : ORIGIN_MEASURED;
    stored->lacks_origins = true;
    stored->usual_origins = recording_add_origins(recording, usual, NULL, NULL, 0);
    stored->borrowed_origins = recording_add_origins(recording, ORIGIN_UNRECORDED, NULL, NULL, 0);
}

static int read_file(struct reader *reader, unsigned parts, struct error *err)
{
    struct connection *connection = NULL;
    if (connection_take(reader->stored, reader->stored->path, &connection, err) < 0)
        return -1;
    reader->db = connection->db;
    int status = schema_execute(reader->db, "BEGIN", err); /* one view of a file that may still be growing */
    if (status == 0 && (read_tables(reader, parts, err) < 0 || find_summarized(reader, err) < 0 ||
                        schema_execute(reader->db, "COMMIT", err) < 0))
        status = -1;
    if (status == 0 && connection->version == 1)
        infer_origins(reader);
    if (connection->version > SCHEMA_VERSION)
        recording_warn(reader->recording, "%s has format version %d; what was added after version %d is left out",
                       reader->stored->path, connection->version, SCHEMA_VERSION);
    connection_give_back(connection);
    return status;
}

int recording_open(const char *path, unsigned parts, struct recording **out, struct error *err)
{
    struct reader reader = {.recording = recording_new(), .stored = stored_new(path)};
    reader.recording->source = &reader.stored->counters;
    reader.recording->rows = &reader.stored->rows;
    int status = read_file(&reader, parts, err) < 0 ? error_wrap(err, "cannot read %s", path) : 0;
    chunk_codec_free(&reader.codec);
    for (enum table_id table = 0; status == 0 && table < TABLE_COUNT; table++)
        if (table_is_timed(table))
            status = index_the_rest(&reader, table, err);
    if (status < 0) {
        recording_free(reader.recording);
        return -1;
    }
    *out = reader.recording;
    return 0;
}
