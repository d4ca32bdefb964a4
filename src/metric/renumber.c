#include "metric/renumber.h"

#include <ctype.h>
#include <dirent.h>
#include <string.h>

#include "base/file.h"
#include "base/log.h"
#include "metric/other_names.h"

enum { PANEL_LIMIT_BYTES = 4 << 20, TABLES_PER_PANEL = 100 };

struct renumbering {
    struct arena *arena;
    const struct alias_table *old;
    ARRAY(struct alias) rows;
};

/* Case, spaces and punctuation change between releases. */
static bool is_same_name(const char *a, const char *b)
{
    for (;; a++, b++) {
        while (*a && !isalnum((unsigned char)*a))
            a++;
        while (*b && !isalnum((unsigned char)*b))
            b++;
        if (!*a || tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return *a == *b;
    }
}

static const char *look_up(const char *kind, const char *name)
{
    const struct node *map = other_names(kind);
    for (size_t i = 0; i < map->count; i++)
        if (is_same_name(map->children[i].key, name))
            return map->children[i].text;
    return NULL;
}

static const struct alias *old_row(const struct alias_table *old, const char *table_id, const char *name)
{
    for (size_t i = 0; name && i < old->row_count; i++)
        if (alias_within(old->rows[i].id, table_id) && is_same_name(old->rows[i].name, name))
            return &old->rows[i];
    return NULL;
}

static void add_row(struct renumbering *work, const char *table_id, size_t position, const char *name)
{
    const struct alias *old = old_row(work->old, table_id, name);
    old = old ? old : old_row(work->old, table_id, look_up("renamed", name));
    const char *added = look_up("added", name);
    if (!old && !added)
        return;
    const struct alias_cell mean = {"avg", ALIAS_AVG, added};
    struct alias *row = ARRAY_PUSH(work->rows);
    *row = old ? *old
               : (struct alias){.key = added, .cells = arena_copy(work->arena, &mean, 1, sizeof mean), .cell_count = 1};
    row->id = arena_printf(work->arena, "%s.%zu", table_id, position);
    row->name = name;
}

static int add_table(struct renumbering *work, const struct node *table, struct error *err)
{
    const struct node *rows = node_get(table, "metric");
    int64_t number = 0;
    if (!text_to_integer(node_text(table, "id", ""), &number) || number < 0 || number > INT32_MAX)
        return node_error(err, table, "a metric_table needs a number as its id");
    const char *id =
        arena_printf(work->arena, "%d.%d", (int)(number / TABLES_PER_PANEL), (int)(number % TABLES_PER_PANEL));
    /* A table of channels has a row for each, in every release. */
    if (node_get(rows, "placeholder_range")) {
        for (size_t i = 0; i < work->old->row_count; i++)
            if (alias_within(work->old->rows[i].id, id))
                *ARRAY_PUSH(work->rows) = work->old->rows[i];
        return 0;
    }
    for (size_t i = 0; rows && rows->kind == NODE_MAP && i < rows->count; i++)
        add_row(work, id, i, rows->children[i].key);
    return 0;
}

static int add_panel(struct renumbering *work, const char *path, struct error *err)
{
    struct text text = {0};
    const struct node *root = NULL;
    int status = file_read(path, PANEL_LIMIT_BYTES, &text, err);
    if (status == 0)
        status = document_parse(work->arena, path, text.bytes, text.length, &root, err);
    free(text.bytes);
    const struct node *sources = status == 0 ? node_get(node_get(root, "Panel Config"), "data source") : NULL;
    for (size_t i = 0; status == 0 && sources && i < sources->count; i++) {
        const struct node *table = node_get(&sources->children[i], "metric_table");
        status = table ? add_table(work, table, err) : 0;
    }
    return status;
}

static int is_panel_file(const struct dirent *entry)
{
    return isdigit((unsigned char)entry->d_name[0]) && text_ends_with(entry->d_name, ".yaml");
}

static int read_folder(struct renumbering *work, const char *arch, const char *folder, struct error *err)
{
    struct arena *arena = work->arena;
    const char *in_rocm =
        arena_printf(arena, "%s/libexec/rocprofiler-compute/rocprof_compute_soc/analysis_configs/%s", folder, arch);
    const char *path = file_is_folder(in_rocm) ? in_rocm : arena_printf(arena, "%s/%s", folder, arch);
    struct dirent **files = NULL;
    int count = scandir(path, &files, is_panel_file, alphasort), status = 0;
    if (count < 0)
        return error_system(
            err,
            "--ids takes 3.3, 3.5, 3.11, latest, a ROCm with rocprof-compute, or its analysis_configs; cannot read %s",
            path);
    for (int i = 0; i < count; i++) {
        if (status == 0)
            status = add_panel(work, arena_printf(arena, "%s/%s", path, files[i]->d_name), err);
        free(files[i]);
    }
    free(files);
    if (status == 0 && !work->rows.count)
        status = error_set(err, "--ids: %s holds no table of rocprof-compute's metrics", path);
    return status;
}

/* Numbers the table's rows anew. So a row without a metric leaves a gap only until the next change to its table. */
static void apply_change(struct renumbering *work, const struct node *change)
{
    const char *id = node_text(change, "table", ""), *add = node_text(change, "add", NULL);
    const char *drop = node_text(change, "drop", NULL), *before = node_text(change, "before", NULL);
    struct alias *rows = work->rows.items, *end = rows + work->rows.count;
    const struct node *whole = node_get(change, "rows");
    size_t position = 0;
    work->rows.items = NULL;
    work->rows.count = work->rows.capacity = 0;
    for (const struct alias *row = rows; row < end; row++) {
        if (!alias_within(row->id, id)) {
            *ARRAY_PUSH(work->rows) = *row;
            continue;
        }
        for (; whole && position < whole->count; position++)
            add_row(work, id, position, whole->children[position].text);
        if (before && is_same_name(row->name, before))
            add_row(work, id, position++, add);
        if (add || (drop && !is_same_name(row->name, drop))) {
            *ARRAY_PUSH(work->rows) = *row;
            work->rows.items[work->rows.count - 1].id = arena_printf(work->arena, "%s.%zu", id, position++);
        }
        if (add && !before && (row + 1 == end || !alias_within(row[1].id, id)))
            add_row(work, id, position, add);
    }
    free(rows);
}

static const struct node *find_release(const char *name)
{
    const struct node *releases = other_names("releases");
    for (size_t i = 0; i < releases->count; i++)
        if (node_lists(node_get(&releases->children[i], "names"), name))
            return &releases->children[i];
    return NULL;
}

/* One command may number the tables several times. */
static void caution_once(const char *caution)
{
    static const char *shown;
    if (caution != shown)
        log_warning("%s", caution);
    shown = caution;
}

static void follow_releases(struct renumbering *work, const char *arch, const struct node *last)
{
    for (size_t i = 0; i < work->old->row_count; i++)
        *ARRAY_PUSH(work->rows) = work->old->rows[i];
    for (const struct node *release = other_names("releases")->children; release <= last; release++) {
        const struct node *changes = node_get(release, "changes");
        for (const struct node *change = changes->children; change < changes->children + changes->count; change++) {
            if (node_get(change, "only") && !node_lists(node_get(change, "only"), arch))
                continue;
            if (node_get(change, "caution"))
                caution_once(node_text(change, "caution", ""));
            else
                apply_change(work, change);
        }
    }
}

static bool has_row_in(const struct alias *rows, size_t count, const char *group)
{
    while (count && !alias_within(rows[count - 1].id, group))
        count--;
    return count;
}

/* Leaves out the panels and tables that lost all their rows. */
static void take_rows(const struct renumbering *work, struct alias_table *table)
{
    struct alias_group *groups = arena_alloc(work->arena, table->group_count, sizeof *groups);
    size_t count = 0;
    for (const struct alias_group *group = table->groups; group < table->groups + table->group_count; group++)
        if (has_row_in(work->rows.items, work->rows.count, group->id) ||
            !has_row_in(table->rows, table->row_count, group->id))
            groups[count++] = *group;
    *table = (struct alias_table){arena_copy(work->arena, work->rows.items, work->rows.count, sizeof *work->rows.items),
                                  work->rows.count, groups, count};
}

int renumber_ids(struct arena *arena, const char *arch, const char *folder, struct alias_table *table,
                 struct error *err)
{
    if (!folder)
        return 0;
    if (!table->row_count)
        return error_usage(err, "--ids: rafter has no rocprof-compute ids for %s", *arch ? arch : "this GPU");
    struct renumbering work = {.arena = arena, .old = table};
    const struct node *release = file_is_folder(folder) ? NULL : find_release(folder);
    int status = release ? 0 : read_folder(&work, arch, folder, err);
    if (release)
        follow_releases(&work, arch, release);
    if (status == 0)
        take_rows(&work, table);
    free(work.rows.items);
    return status;
}
