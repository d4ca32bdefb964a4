/* The tables of recording/tables.h in SQLite. */
#pragma once

#include <sqlite3.h>

#include "base/error.h"
#include "recording/tables.h"

enum {
    SCHEMA_APPLICATION_ID = 0x52414654, /* "RAFT" */
    SCHEMA_VERSION = 2,
    SCHEMA_CHUNK_ROWS = 256, /* a counter chunk never crosses a multiple of this */
    SCHEMA_CHUNK_POINTS = 4096,
    SCHEMA_ATTACHMENT_LIMIT = 1 << 29,
};

int schema_create(sqlite3 *db, struct error *err);
/* Whoever edits launches with SQL thereby drops what was worked out from them. In a finished file, this makes that hold
 * for inserts too. */
int schema_guard_summaries(sqlite3 *db, struct error *err);
int schema_execute(sqlite3 *db, const char *sql, struct error *err);
/* A statement that inserts `count` rows at once, which costs each of them far less. */
int schema_prepare_insert(sqlite3 *db, enum table_id table, size_t count, sqlite3_stmt **out, struct error *err);
/* `count` is that of the statement. The rows must follow the table's last one. */
int schema_insert(sqlite3_stmt *insert, enum table_id table, size_t first_id, const void *rows, size_t count,
                  struct error *err);
/* Whether a file may lack the table, and does. It then has no rows. */
bool schema_lacks(sqlite3 *db, enum table_id table);
/* Once for a connection, before any of the following. Gives SQLite's code. */
int schema_allow_selects(sqlite3 *db);
/* `rest` follows the table's name in the statement, and may have the parameters ?1 and ?2. With NOT INDEXED, rows come
 * in the order of their ids. Columns that are newer than the file give their defaults. */
int schema_prepare_select(sqlite3 *db, enum table_id table, const char *rest, sqlite3_stmt **out, struct error *err);
/* The row, with its strings and blobs, lasts only for the call. */
typedef int (*row_visitor)(void *context, int64_t id, const void *row, struct error *err);
/* Visits the selected rows, up to the first failure. */
int schema_each(sqlite3_stmt *select, enum table_id table, row_visitor visit, void *context, struct error *err);
