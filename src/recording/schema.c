#include "recording/schema.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "recording/recording.h"

enum { READING_PLACE = 3 }; /* among the parameters of a select, after the caller's two */

static const char extras[] =
    "CREATE INDEX counter_chunks_by_dispatch ON counter_chunks (first_dispatch, counter);"
    "CREATE INDEX summary_chunks_by_summary ON summary_chunks (first_summary, counter);"
    "CREATE VIEW launches AS SELECT d.id, d.number, k.name AS kernel, d.start_ns, d.duration_ns, d.device, d.process,"
    " d.stream, r.name AS range, s.grid_x, s.grid_y, s.grid_z, s.block_x, s.block_y, s.block_z, s.registers,"
    " s.shared_bytes, d.flags FROM dispatches d JOIN shapes s ON s.id = d.shape JOIN kernels k ON k.id = s.kernel"
    " JOIN ranges r ON r.id = d.range;";

static int fail(sqlite3 *db, struct error *err)
{
    return error_set(err, "%s", sqlite3_errmsg(db));
}

int schema_execute(sqlite3 *db, const char *sql, struct error *err)
{
    return sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK ? 0 : fail(db, err);
}

static const char *default_of(const struct table_field *field)
{
    static const char *const by_type[] = {[FIELD_INT64] = "NULL", [FIELD_INT] = "0",   [FIELD_UINT32] = "0",
                                          [FIELD_REAL] = "NULL",  [FIELD_TEXT] = "''", [FIELD_BLOB] = "NULL"};
    return field->sql_default ? field->sql_default : by_type[field->type];
}

/* After a user's SQL edits the launches or their summaries, the two no longer agree, so triggers delete the
 * summaries. */
static void add_guards(struct text *sql, const char *edit)
{
    for (enum table_id table = 0; table < TABLE_COUNT; table++)
        if (table_is_timed(table) || (table >= TABLE_SUMMARIES && table != TABLE_TRACK_CHUNKS))
            text_printf(sql,
                        "CREATE TRIGGER IF NOT EXISTS %s_%s AFTER %s ON %s WHEN EXISTS (SELECT 1 FROM segments) BEGIN "
                        "DELETE FROM segments; DELETE FROM summaries; DELETE FROM summary_chunks; "
                        "DELETE FROM activity; END;",
                        edit, tables[table].name, edit, tables[table].name);
}

int schema_create(sqlite3 *db, struct error *err)
{
    static const char *const types[] = {"INTEGER", "INTEGER", "INTEGER", "REAL", "TEXT", "BLOB"};
    struct text sql = {0};
    text_printf(&sql, "BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d;", SCHEMA_APPLICATION_ID,
                SCHEMA_VERSION);
    for (size_t table = 0; table < TABLE_COUNT; table++) {
        text_printf(&sql, "CREATE TABLE %s (/* since version %d */ id INTEGER PRIMARY KEY", tables[table].name,
                    tables[table].since);
        for (const struct table_field *field = tables[table].fields; field->name; field++) {
            text_printf(&sql, ", %s %s", field->name, types[field->type]);
            if (field->since)
                text_printf(&sql, " DEFAULT %s /* since version %d */", default_of(field), field->since);
        }
        text_printf(&sql, ");");
    }
    /* The writer only inserts, so these hold from the start, also for a run that is killed. */
    add_guards(&sql, "update");
    add_guards(&sql, "delete");
    text_printf(&sql, "%s COMMIT", extras);
    int status = schema_execute(db, sql.bytes, err);
    free(sql.bytes);
    return status;
}

int schema_guard_summaries(sqlite3 *db, struct error *err)
{
    struct text sql = {0};
    add_guards(&sql, "insert");
    int status = schema_execute(db, text_string(&sql), err);
    free(sql.bytes);
    return status;
}

static int prepare(sqlite3 *db, struct text *sql, sqlite3_stmt **out, struct error *err)
{
    int code = sqlite3_prepare_v2(db, sql->bytes, -1, out, NULL);
    free(sql->bytes);
    return code == SQLITE_OK ? 0 : fail(db, err);
}

int schema_prepare_insert(sqlite3 *db, enum table_id table, size_t count, sqlite3_stmt **out, struct error *err)
{
    struct text sql = {0};
    /* OR FAIL spares SQLite a journal for the statement. After a failure the whole transaction is given up anyway. */
    text_printf(&sql, "INSERT OR FAIL INTO %s VALUES ", tables[table].name);
    for (size_t row = 0; row < count; row++) {
        text_printf(&sql, row ? ", (NULL" : "(?"); /* a NULL id is the next one, and needs no search */
        for (const struct table_field *field = tables[table].fields; field->name; field++)
            text_printf(&sql, ", ?");
        text_printf(&sql, ")");
    }
    return prepare(db, &sql, out, err);
}

static int bind(sqlite3_stmt *insert, int place, enum field_type type, const void *value)
{
    const struct blob *blob = value;
    switch (type) {
    case FIELD_INT64:
        return *(const int64_t *)value == UNKNOWN ? sqlite3_bind_null(insert, place)
                                                  : sqlite3_bind_int64(insert, place, *(const int64_t *)value);
    case FIELD_INT:
        return sqlite3_bind_int(insert, place, *(const int *)value);
    case FIELD_UINT32:
        return sqlite3_bind_int64(insert, place, *(const uint32_t *)value);
    case FIELD_REAL:
        return sqlite3_bind_double(insert, place, *(const double *)value);
    case FIELD_TEXT:
        return sqlite3_bind_text(insert, place, *(const char *const *)value, -1, SQLITE_STATIC);
    case FIELD_BLOB:
        return sqlite3_bind_blob64(insert, place, blob->bytes, blob->size, SQLITE_STATIC);
    }
    return SQLITE_MISUSE;
}

int schema_insert(sqlite3_stmt *insert, enum table_id table, size_t first_id, const void *rows, size_t count,
                  struct error *err)
{
    int place = 1, code = sqlite3_bind_int64(insert, place, (int64_t)first_id);
    for (const char *row = rows; count > 0; count--, row += tables[table].row_bytes)
        for (const struct table_field *field = tables[table].fields; field->name && code == SQLITE_OK; field++)
            code = bind(insert, ++place, field->type, row + field->offset);
    int status = code == SQLITE_OK && sqlite3_step(insert) == SQLITE_DONE ? 0 : fail(sqlite3_db_handle(insert), err);
    sqlite3_reset(insert);
    return status;
}

/* A NULL column asks for the table itself. */
static bool exists(sqlite3 *db, enum table_id table, const char *column)
{
    return sqlite3_table_column_metadata(db, NULL, tables[table].name, column, NULL, NULL, NULL, NULL, NULL) ==
           SQLITE_OK;
}

bool schema_lacks(sqlite3 *db, enum table_id table)
{
    return tables[table].since > 1 && !exists(db, table, NULL);
}

int schema_prepare_select(sqlite3 *db, enum table_id table, const char *rest, sqlite3_stmt **out, struct error *err)
{
    struct text sql = {0};
    text_printf(&sql, "SELECT take_row(?%d, id", READING_PLACE);
    for (const struct table_field *field = tables[table].fields; field->name; field++)
        text_printf(&sql, ", %s", field->since && !exists(db, table, field->name) ? default_of(field) : field->name);
    text_printf(&sql, ") FROM %s %s", tables[table].name, rest);
    return prepare(db, &sql, out, err);
}

/* SQLite lets any column hold any type, and would turn a wrong one into 0. */
static bool fetch(sqlite3_value *cell, enum field_type type, void *value)
{
    int found = sqlite3_value_type(cell);
    int64_t integer = found == SQLITE_INTEGER ? sqlite3_value_int64(cell) : UNKNOWN;
    switch (type) {
    case FIELD_INT64:
        *(int64_t *)value = integer;
        return found == SQLITE_INTEGER || found == SQLITE_NULL;
    case FIELD_INT:
        *(int *)value = (int)integer;
        return found == SQLITE_INTEGER && integer == (int)integer;
    case FIELD_UINT32:
        *(uint32_t *)value = (uint32_t)integer;
        return integer == (uint32_t)integer;
    case FIELD_REAL:
        *(double *)value = found == SQLITE_NULL ? NAN : sqlite3_value_double(cell);
        return found != SQLITE_TEXT && found != SQLITE_BLOB && !isinf(*(double *)value);
    case FIELD_TEXT:
        *(const char **)value = (const char *)sqlite3_value_text(cell);
        return *(const char **)value != NULL;
    case FIELD_BLOB:
        *(struct blob *)value = (struct blob){sqlite3_value_blob(cell), (size_t)sqlite3_value_bytes(cell)};
        return found == SQLITE_BLOB && ((struct blob *)value)->size > 0;
    }
    return false;
}

struct reading {
    const struct table_field *fields;
    char *row;
    row_visitor visit;
    void *context;
    struct error *err;
    int status;
};

static int pass_row(const struct reading *reading, sqlite3_value **cells)
{
    int64_t id = sqlite3_value_int64(*cells);
    for (const struct table_field *field = reading->fields; field->name; field++)
        if (!fetch(*++cells, field->type, reading->row + field->offset))
            return error_set(reading->err, "row %lld: %s holds a wrong kind of value", (long long)id, field->name);
    return reading->visit(reading->context, id, reading->row, reading->err);
}

/* An aggregate function gets all of a row's cells in one call. Stepping to each row and asking for each cell would
 * cost a quarter more. */
static void take_row(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    struct reading *reading = sqlite3_value_pointer(*arguments, "reading");
    (void)count;
    if ((reading->status = pass_row(reading, arguments + 1)) < 0)
        sqlite3_result_error_code(call, SQLITE_ABORT);
}

static void end_rows(sqlite3_context *call)
{
    (void)call;
}

int schema_allow_selects(sqlite3 *db)
{
    return sqlite3_create_function(db, "take_row", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, NULL, NULL, take_row, end_rows);
}

int schema_each(sqlite3_stmt *select, enum table_id table, row_visitor visit, void *context, struct error *err)
{
    struct reading reading = {tables[table].fields, memory_alloc(1, tables[table].row_bytes), visit, context, err, 0};
    sqlite3_bind_pointer(select, READING_PLACE, &reading, "reading", NULL);
    if (sqlite3_step(select) != SQLITE_ROW && reading.status == 0)
        reading.status = fail(sqlite3_db_handle(select), err);
    sqlite3_reset(select);
    free(reading.row);
    return reading.status;
}
