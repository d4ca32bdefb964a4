#include "recording/connection.h"

#include <pthread.h>

#include "base/memory.h"
#include "base/parallel.h"

/* A thread holds one at a time, so one is always free. */
static struct slot {
    struct connection connection;
    const void *owner;
    bool is_taken;
    uint64_t last_use;
} slots[2 * PARALLEL_WORKER_LIMIT];
static uint64_t uses;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void disconnect(struct connection *connection)
{
    for (size_t table = 0; table < TABLE_COUNT; table++)
        sqlite3_finalize(connection->selects[table]);
    sqlite3_close(connection->db);
    *connection = (struct connection){0};
}

static int query_integer(sqlite3 *db, const char *sql, int *out)
{
    sqlite3_stmt *query = NULL;
    int code = sqlite3_prepare_v2(db, sql, -1, &query, NULL);
    if (code == SQLITE_OK && sqlite3_step(query) == SQLITE_ROW)
        *out = sqlite3_column_int(query, 0);
    else
        code = sqlite3_extended_errcode(db);
    sqlite3_finalize(query);
    return code;
}

static int open_with(const char *path, int flags, struct connection *connection)
{
    int code = sqlite3_open_v2(path, &connection->db, flags | SQLITE_OPEN_NOMUTEX, NULL);
    if (code == SQLITE_OK) {
        sqlite3 *db = connection->db;
        sqlite3_busy_timeout(db, 30000);
        sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL); /* a view in a table's place may never end */
        sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
        code = query_integer(db, "PRAGMA user_version", &connection->version);
    }
    if (code == SQLITE_OK)
        code = schema_allow_selects(connection->db);
    if (code == SQLITE_OK) /* in KiB. Rows are read once and in order, so more would only cost memory. */
        code = sqlite3_exec(connection->db, "PRAGMA cache_size = -256", NULL, NULL, NULL);
    if (code != SQLITE_OK)
        disconnect(connection);
    return code;
}

static int connect(const char *path, struct connection *connection, struct error *err)
{
    char *absolute = realpath(path, NULL); /* never a URI */
    if (!absolute)
        return error_set(err, "%m");
    int code = open_with(absolute, SQLITE_OPEN_READONLY, connection);
    if (code == SQLITE_READONLY_ROLLBACK) /* killed inside a commit: its journal must undo the half that was written */
        code = open_with(absolute, SQLITE_OPEN_READWRITE, connection);
    free(absolute);
    if (code != SQLITE_OK)
        return error_set(err, "%s", code == SQLITE_CORRUPT ? "it is truncated or damaged" : sqlite3_errstr(code));
    int version = connection->version, oldest_reader = version;
    if (version > SCHEMA_VERSION)
        query_integer(connection->db, "SELECT value FROM properties WHERE key = 'oldest_reader'", &oldest_reader);
    if (oldest_reader >= 1 && oldest_reader <= SCHEMA_VERSION)
        return 0;
    disconnect(connection);
    return error_set(err, "it has format version %d and this rafter reads up to version %d; a newer rafter is needed",
                     version, SCHEMA_VERSION);
}

int connection_take(const void *owner, const char *path, struct connection **out, struct error *err)
{
    struct slot *chosen = NULL;
    pthread_mutex_lock(&lock);
    for (struct slot *slot = slots; slot < slots + COUNT_OF(slots) && !(chosen && chosen->owner == owner); slot++)
        if (!slot->is_taken && (!chosen || slot->owner == owner || slot->last_use < chosen->last_use))
            chosen = slot;
    bool is_open = chosen && chosen->owner == owner && chosen->connection.db;
    if (chosen) {
        chosen->owner = owner;
        chosen->is_taken = true;
        chosen->last_use = ++uses;
    }
    pthread_mutex_unlock(&lock);
    if (!chosen)
        return error_set(err, "too many files are being read at once");
    *out = &chosen->connection;
    if (is_open)
        return 0;
    disconnect(*out);
    int status = connect(path, *out, err);
    if (status < 0)
        connection_give_back(*out);
    return status;
}

void connection_give_back(struct connection *connection)
{
    pthread_mutex_lock(&lock);
    ((struct slot *)connection)->is_taken = false;
    pthread_mutex_unlock(&lock);
}

void connection_forget(const void *owner)
{
    pthread_mutex_lock(&lock);
    for (struct slot *slot = slots; slot < slots + COUNT_OF(slots); slot++) {
        if (slot->owner == owner) {
            disconnect(&slot->connection);
            *slot = (struct slot){0};
        }
    }
    pthread_mutex_unlock(&lock);
}
