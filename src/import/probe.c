#include "import/probe.h"

#include <sqlite3.h>
#include <string.h>
#include <sys/stat.h>

#include "base/gzip.h"

static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

static int read_head(struct probe *probe, struct error *err)
{
    struct gzip_reader *file = NULL;
    if (gzip_open(probe->path, &file, err) < 0)
        return -1;
    char *bytes = memory_resize(NULL, PROBE_HEAD_BYTES + 1, 1);
    size_t size = 0;
    int status = gzip_read(file, bytes, PROBE_HEAD_BYTES, &size, err);
    bytes[size] = '\0';
    size_t mark = text_starts_with(bytes, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    if (status == 0)
        text_append(&probe->head, bytes + mark, size - mark);
    probe->is_gzipped = gzip_is_compressed(file);
    gzip_close(file);
    free(bytes);
    return status;
}

static int add_table(void *tables, int count, char **values, char **columns)
{
    (void)count, (void)columns;
    names_add(tables, values[0] ? values[0] : "");
    return 0;
}

static int list_tables(struct probe *probe, struct error *err)
{
    static const char query[] = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')";
    sqlite3 *db = NULL;
    int status = 0;
    if (sqlite3_open_v2(probe->path, &db, SQLITE_OPEN_READONLY, NULL) != SQLITE_OK ||
        sqlite3_exec(db, query, add_table, &probe->tables, NULL) != SQLITE_OK)
        status = error_set(err, "%s: %s", probe->path, sqlite3_errmsg(db));
    sqlite3_close(db);
    return status;
}

int probe_open(const char *path, struct probe *probe, struct error *err)
{
    struct stat info;
    *probe = (struct probe){.path = path, .container = PROBE_FOLDER};
    if (stat(path, &info) < 0)
        return error_system(err, "cannot read %s", path);
    if (S_ISDIR(info.st_mode))
        return 0;
    if (!S_ISREG(info.st_mode))
        return error_set(err, "cannot read %s: it is neither a file nor a folder; save a pipe's output first", path);
    if (info.st_size == 0)
        return error_set(err, "%s is empty", path);
    if (read_head(probe, err) < 0)
        return -1;
    const char *head = text_string(&probe->head), first = head[strspn(head, " \t\r\n")];
    probe->container = strcmp(head, "SQLite format 3") == 0 ? PROBE_SQLITE
                       : first == '{' || first == '['       ? PROBE_JSON
                                                            : PROBE_OTHER;
    return probe->container == PROBE_SQLITE && !probe->is_gzipped ? list_tables(probe, err) : 0;
}

void probe_close(struct probe *probe)
{
    free(probe->head.bytes);
    names_free(&probe->tables);
}

bool probe_starts_with(const struct probe *probe, const char *bytes)
{
    return text_starts_with(text_string(&probe->head), bytes);
}

bool probe_mentions(const struct probe *probe, const char *text)
{
    return memmem(text_string(&probe->head), probe->head.length, text, strlen(text));
}

bool probe_has_table(const struct probe *probe, const char *name)
{
    return names_find(&probe->tables, name) != NAME_ABSENT;
}
