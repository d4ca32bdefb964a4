#include "recording/stored.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

#include "recording/chunk.h"
#include "recording/connection.h"
#include "recording/rows.h"

/* A command reads its dispatches several times, so the first ones that are read from any file stay in memory. */
enum { HELD_BYTES_LIMIT = 60 << 20 };
static size_t held_bytes;
static pthread_mutex_t held_lock = PTHREAD_MUTEX_INITIALIZER;

static struct stored *stored_of(struct row_source *source)
{
    return (struct stored *)((char *)source - offsetof(struct stored, rows));
}

/* Each table is only ever read with one `condition`, which has the two parameters. */
struct query {
    const struct stored *stored;
    enum table_id table;
    const char *condition;
    size_t parameters[2];
    row_visitor visit;
    void *context;
};

static int visit_checked(void *context, int64_t id, const void *row, struct error *err)
{
    const struct query *query = context;
    if (table_check_row(query->table, row, query->stored->rows.counts, err) < 0)
        return error_wrap(err, "row %lld", (long long)id);
    return query->visit(query->context, id, row, err);
}

static int run_query(struct query query, struct error *err)
{
    struct connection *connection = NULL;
    if (connection_take(query.stored, query.stored->path, &connection, err) < 0)
        return error_wrap(err, "cannot read %s", query.stored->path);
    sqlite3_stmt **select = &connection->selects[query.table];
    int status = *select ? 0 : schema_prepare_select(connection->db, query.table, query.condition, select, err);
    if (status == 0) {
        sqlite3_bind_int64(*select, 1, (int64_t)query.parameters[0]);
        sqlite3_bind_int64(*select, 2, (int64_t)query.parameters[1]);
        status = schema_each(*select, query.table, visit_checked, &query, err);
    }
    connection_give_back(connection);
    return status < 0 ? error_wrap(err, "cannot read %s: table %s", query.stored->path, tables[query.table].name) : 0;
}

struct row_copier {
    char *next;
    size_t row_bytes, next_id, end_id;
};

static int copy_row(void *context, int64_t id, const void *row, struct error *err)
{
    struct row_copier *copier = context;
    if ((size_t)id != copier->next_id || copier->next_id == copier->end_id)
        return error_set(err, "row %zu is missing", copier->next_id);
    copier->next = mempcpy(copier->next, row, copier->row_bytes);
    copier->next_id++;
    return 0;
}

static int fetch_rows(struct stored *stored, enum table_id table, size_t first_row, size_t count, void *rows,
                      struct error *err)
{
    struct row_copier copier = {rows, tables[table].row_bytes, first_row, first_row + count};
    const char *condition = "NOT INDEXED WHERE id >= ?1 AND id < ?2";
    if (run_query((struct query){stored, table, condition, {first_row, copier.end_id}, copy_row, &copier}, err) < 0)
        return -1;
    if (copier.next_id < copier.end_id)
        return error_set(err, "cannot read %s: table %s: row %zu is missing", stored->path, tables[table].name,
                         copier.next_id);
    struct dispatch *dispatches = rows;
    for (size_t i = 0; stored->lacks_origins && table == TABLE_DISPATCHES && i < count; i++)
        dispatches[i].origins =
            dispatches[i].flags & DISPATCH_BORROWED ? stored->borrowed_origins : stored->usual_origins;
    return 0;
}

static size_t rows_in_piece(const struct stored *stored, size_t piece)
{
    size_t left = stored->rows.counts[TABLE_DISPATCHES] - piece * SEGMENT_ROWS;
    return left < SEGMENT_ROWS ? left : SEGMENT_ROWS;
}

static size_t piece_count(const struct stored *stored)
{
    return (stored->rows.counts[TABLE_DISPATCHES] + SEGMENT_ROWS - 1) / SEGMENT_ROWS;
}

/* NULL when there is no room left, or the rows cannot be read. */
static const struct dispatch *hold(struct stored *stored, size_t piece)
{
    size_t count = rows_in_piece(stored, piece), bytes = count * sizeof(struct dispatch);
    pthread_mutex_lock(&held_lock);
    if (!stored->held && piece_count(stored) <= HELD_BYTES_LIMIT / 64) /* a damaged file may claim any number of rows */
        stored->held = memory_alloc(piece_count(stored), sizeof(struct dispatch *));
    struct dispatch *rows = stored->held ? stored->held[piece] : NULL;
    if (stored->held && !rows && held_bytes + bytes <= HELD_BYTES_LIMIT) {
        rows = memory_alloc(count, sizeof *rows);
        if (fetch_rows(stored, TABLE_DISPATCHES, piece * SEGMENT_ROWS, count, rows, &(struct error){0}) < 0) {
            free(rows);
            rows = NULL;
        }
        stored->held[piece] = rows;
        held_bytes += rows ? bytes : 0;
    }
    pthread_mutex_unlock(&held_lock);
    return rows;
}

static int read_rows(struct row_source *source, enum table_id table, size_t first_row, size_t count, void *rows,
                     struct error *err)
{
    struct stored *stored = stored_of(source);
    size_t skipped = first_row % SEGMENT_ROWS;
    const struct dispatch *held =
        table == TABLE_DISPATCHES && skipped + count <= SEGMENT_ROWS ? hold(stored, first_row / SEGMENT_ROWS) : NULL;
    if (!held)
        return fetch_rows(stored, table, first_row, count, rows, err);
    memcpy(rows, held + skipped, count * sizeof *held);
    return 0;
}

/* `column` holds `rows` values from `first_row` on. */
static int unpack_into(struct chunk_codec *codec, const struct counter_chunk_row *chunk, size_t first_row, size_t rows,
                       double *column, struct error *err)
{
    double values[SCHEMA_CHUNK_ROWS];
    if (chunk->count > SCHEMA_CHUNK_ROWS || chunk->first_row < 0)
        return error_set(err, "it is out of range");
    size_t start = (size_t)chunk->first_row, from = start > first_row ? start : first_row;
    size_t to = start + chunk->count < first_row + rows ? start + chunk->count : first_row + rows;
    if (!column || from >= to)
        return 0;
    if (chunk_unpack(codec, chunk->data, values, chunk->count, err) < 0)
        return -1;
    memcpy(column + (from - first_row), values + (from - start), (to - from) * sizeof *values);
    return 0;
}

struct chunk_reader {
    struct chunk_codec codec;
    size_t first_row, rows;
    double **by_counter; /* NULL for one that is not wanted */
};

static int take_chunk(void *context, int64_t id, const void *row, struct error *err)
{
    struct chunk_reader *reader = context;
    const struct counter_chunk_row *chunk = row;
    if (unpack_into(&reader->codec, chunk, reader->first_row, reader->rows, reader->by_counter[chunk->counter], err) <
        0)
        return error_wrap(err, "row %lld", (long long)id);
    return 0;
}

static int read_chunks(struct stored *stored, enum table_id table, size_t first_row, size_t rows,
                       const uint32_t *counters, size_t count, double *const *columns, struct error *err)
{
    size_t known = stored->rows.counts[TABLE_COUNTERS], from = first_row - first_row % SCHEMA_CHUNK_ROWS;
    struct chunk_reader reader = {
        .first_row = first_row, .rows = rows, .by_counter = memory_alloc(known, sizeof(double *))};
    for (size_t i = 0; i < count; i++)
        if (counters[i] < known)
            reader.by_counter[counters[i]] = columns[i];
    const char *condition = table == TABLE_COUNTER_CHUNKS ? "WHERE first_dispatch >= ?1 AND first_dispatch < ?2"
                                                          : "WHERE first_summary >= ?1 AND first_summary < ?2";
    int status =
        run_query((struct query){stored, table, condition, {from, first_row + rows}, take_chunk, &reader}, err);
    chunk_codec_free(&reader.codec);
    free(reader.by_counter);
    return status;
}

static int read_counters(struct counter_source *source, size_t first_row, size_t rows, const uint32_t *counters,
                         size_t count, double *const *columns, struct error *err)
{
    return read_chunks((struct stored *)source, TABLE_COUNTER_CHUNKS, first_row, rows, counters, count, columns, err);
}

static int read_summary_counters(struct row_source *source, size_t first_row, size_t rows, const uint32_t *counters,
                                 size_t count, double *const *columns, struct error *err)
{
    return read_chunks(stored_of(source), TABLE_SUMMARY_CHUNKS, first_row, rows, counters, count, columns, err);
}

static int unpack_points(struct chunk_codec *codec, const struct track_chunk_row *row, track_points *points,
                         struct error *err)
{
    int64_t words[3 * SCHEMA_CHUNK_POINTS];
    size_t count = row->count;
    if (count > SCHEMA_CHUNK_POINTS)
        return error_set(err, "its count is out of range");
    if (chunk_unpack(codec, row->data, words, 3 * count, err) < 0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        struct track_point *point = ARRAY_PUSH(*points);
        *point = (struct track_point){words[i], words[count + i], 0, row->track, row->device};
        memcpy(&point->value, &words[2 * count + i], sizeof(double));
    }
    return 0;
}

struct point_reader {
    struct chunk_codec codec;
    track_points *points;
};

static int take_points(void *context, int64_t id, const void *row, struct error *err)
{
    struct point_reader *reader = context;
    return unpack_points(&reader->codec, row, reader->points, err) < 0 ? error_wrap(err, "row %lld", (long long)id) : 0;
}

static int append_points(struct row_source *source, uint32_t device, track_points *points, struct error *err)
{
    const enum table_id table = TABLE_TRACK_CHUNKS;
    const char *condition = "WHERE device = ?1 AND id < ?2";
    struct point_reader reader = {.points = points};
    int status = run_query(
        (struct query){stored_of(source), table, condition, {device, source->counts[table]}, take_points, &reader},
        err);
    chunk_codec_free(&reader.codec);
    return status;
}

static void close_stored(struct counter_source *source)
{
    struct stored *stored = (struct stored *)source;
    connection_forget(stored);
    for (size_t table = 0; table < TABLE_COUNT; table++)
        free(stored->rows.segments[table].items);
    pthread_mutex_lock(&held_lock);
    for (size_t piece = 0; stored->held && piece < piece_count(stored); piece++) {
        held_bytes -= stored->held[piece] ? rows_in_piece(stored, piece) * sizeof(struct dispatch) : 0;
        free(stored->held[piece]);
    }
    pthread_mutex_unlock(&held_lock);
    free(stored->held);
    free(stored->path);
    free(stored);
}

struct stored *stored_new(const char *path)
{
    struct stored *stored = memory_alloc(1, sizeof *stored);
    stored->counters = (struct counter_source){read_counters, close_stored};
    stored->rows = (struct row_source){
        .read_rows = read_rows, .read_summary_counters = read_summary_counters, .append_points = append_points};
    stored->path = memory_strdup(path);
    return stored;
}
