#include "diagnose/flame.h"

#include <math.h>
#include <string.h>

#include "attribute/host_kinds.h"
#include "diagnose/breakdown.h"

/* Of a path of modules or ranges, further slashes are part of the name. Of a stack, the innermost frames are kept. */
enum { DEPTH_LIMIT = 32 };

/* The launches of one kernel, or the copies of one kind, that have the same origin. */
struct cell {
    struct cell_key {
        uint32_t caller, range, kind, id; /* the id is the kernel's group, or the kind of copy */
    } key;
    double total_ns;
    size_t launches;
};

struct cell_tally {
    struct names keys;
    ARRAY(struct cell) cells;
};

static void add_to_cell(struct cell_tally *tally, struct cell_key key, double total_ns, size_t launches)
{
    uint32_t index = names_add_bytes(&tally->keys, &key, sizeof key);
    struct cell *cell = index < tally->cells.count ? &tally->cells.items[index] : ARRAY_PUSH(tally->cells);
    *cell = (struct cell){key, cell->total_ns + fmax(total_ns, 0), cell->launches + launches};
}

static void add_launches(void *tally, const struct summary *launches, uint32_t group)
{
    add_to_cell(tally, (struct cell_key){launches->mean.caller, launches->mean.range, FLAME_KERNEL, group},
                launches->total_ns, (size_t)launches->count);
}

static void add_copy(void *tally, const struct copy *copy)
{
    add_to_cell(tally, (struct cell_key){copy->caller, copy->range, FLAME_COPY, copy->kind}, (double)copy->duration_ns,
                0);
}

struct branch {
    struct flame_node node;
    double by_bound[BOUND_UNKNOWN + 1];
};

struct tree {
    const struct diagnosis *diagnosis;
    const struct kernel_diagnosis *const *kernel_of; /* by group */
    const bool *is_users;                            /* by source file */
    struct names labels, keys;
    ARRAY(struct branch) branches;
};

static uint32_t child_of(struct tree *tree, struct flame_node node, uint32_t id)
{
    const uint32_t key[] = {node.parent, node.kind, id};
    uint32_t index = names_add_bytes(&tree->keys, key, sizeof key);
    if (index == tree->branches.count)
        ARRAY_PUSH(tree->branches)->node = node;
    return index;
}

static uint32_t named_child(struct tree *tree, uint32_t parent, const char *name, size_t length)
{
    uint32_t label = names_add_bytes(&tree->labels, name, length);
    return child_of(tree, (struct flame_node){parent, FLAME_CALLER, .name = tree->labels.items[label]}, label);
}

static uint32_t follow_path(struct tree *tree, const char *path)
{
    uint32_t at = 0;
    for (size_t depth = 1;; depth++) {
        const char *end = depth < DEPTH_LIMIT ? strchrnul(path + 1, '/') : path + strlen(path);
        at = named_child(tree, at, path, (size_t)(end - path));
        if (!end[0] || !end[1])
            return at;
        path = end + 1;
    }
}

/* Gives the root when no frame is in the user's own code. */
static uint32_t follow_stack(struct tree *tree, int64_t innermost)
{
    const struct recording *recording = tree->diagnosis->analysis.recording;
    const struct location *frames[DEPTH_LIMIT];
    size_t count = 0;
    for (int64_t at = innermost; at != UNKNOWN && count < DEPTH_LIMIT; at = recording->locations.items[at].caller) {
        const struct location *frame = &recording->locations.items[at];
        if (frame->file != UNKNOWN && tree->is_users[frame->file])
            frames[count++] = frame;
    }
    uint32_t parent = 0;
    while (count--) {
        struct user_line line = {recording->source_files.items[frames[count]->file].path, frames[count]->line,
                                 frames[count]->function};
        char *place = memory_printf("%s:%lld", line.file, (long long)line.line);
        parent = child_of(tree, (struct flame_node){parent, FLAME_CALLER, line.function, .line = line},
                          names_add(&tree->labels, place));
        free(place);
    }
    return parent;
}

/* The node that the cell's kernel or copy hangs from. */
static uint32_t origin_of(struct tree *tree, enum grouping by, struct cell_key key)
{
    const struct ranking *ranking = &tree->diagnosis->analysis.selection.ranking;
    const struct caller_index *index = &ranking->callers;
    const char *operator_name = index->names[ASPECT_OPERATOR].items[index->name_of[ASPECT_OPERATOR][key.caller]];
    const char *path = by == BY_RANGE    ? ranking->recording->ranges.items[key.range]
                       : by == BY_MODULE ? index->names[ASPECT_MODULE].items[index->name_of[ASPECT_MODULE][key.caller]]
                                         : "";
    uint32_t at = *path           ? follow_path(tree, path)
                  : by == BY_LINE ? follow_stack(tree, recording_caller(ranking->recording, key.caller)->stack)
                                  : 0;
    if (!at && (by != BY_OPERATOR || !*operator_name))
        at = named_child(tree, 0, grouping_unnamed[by], strlen(grouping_unnamed[by]));
    return *operator_name ? named_child(tree, at, operator_name, strlen(operator_name)) : at;
}

static void add_cell(struct tree *tree, enum grouping by, const struct cell *cell)
{
    struct flame_node leaf = {origin_of(tree, by, cell->key), .kind = cell->key.kind};
    if (leaf.kind == FLAME_COPY) {
        leaf.name = copy_kind_titles[cell->key.id];
    } else {
        leaf.group = &tree->diagnosis->analysis.selection.groups.items[cell->key.id];
        leaf.kernel = tree->kernel_of[cell->key.id];
    }
    for (uint32_t at = child_of(tree, leaf, cell->key.id);; at = tree->branches.items[at].node.parent) {
        struct branch *branch = &tree->branches.items[at];
        branch->node.total_ns += cell->total_ns;
        branch->node.launches += cell->launches;
        if (leaf.kind == FLAME_KERNEL)
            branch->by_bound[leaf.kernel ? leaf.kernel->verdict.bound : BOUND_UNKNOWN] += cell->total_ns;
        if (!at)
            return;
    }
}

static int by_falling_time(const void *left, const void *right, void *branches)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    double a_ns = ((struct branch *)branches)[a].node.total_ns, b_ns = ((struct branch *)branches)[b].node.total_ns;
    return a_ns != b_ns ? (a_ns < b_ns) - (a_ns > b_ns) : (a > b) - (a < b);
}

static struct flame_node finish_node(const struct branch *branch, double whole_ns, struct arena *arena)
{
    struct flame_node node = branch->node;
    node.name = node.name ? arena_strdup(arena, node.name) : NULL;
    node.share = 100 * node.total_ns / whole_ns;
    node.bound = BOUND_UNKNOWN;
    for (enum bound bound = 0; bound < BOUND_UNKNOWN; bound++)
        node.bound = branch->by_bound[bound] > branch->by_bound[node.bound] ? bound : node.bound;
    node.bound_share = 100 * branch->by_bound[node.bound] / node.total_ns;
    return node;
}

static void keep_largest(const struct tree *tree, size_t most_nodes, struct flame *flame, struct arena *arena)
{
    size_t count = tree->branches.count;
    uint32_t *order = memory_alloc(count, sizeof *order), *place_of = memory_alloc(count, sizeof *place_of);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, by_falling_time, tree->branches.items);
    flame->count = count < most_nodes ? count : most_nodes;
    flame->left_out = count - flame->count;
    flame->nodes = arena_alloc(arena, flame->count, sizeof *flame->nodes);
    for (uint32_t i = 0; i < flame->count; i++) {
        place_of[order[i]] = i;
        flame->nodes[i] = finish_node(&tree->branches.items[order[i]], tree->branches.items->node.total_ns, arena);
        flame->nodes[i].parent = place_of[flame->nodes[i].parent];
    }
    free(order);
    free(place_of);
}

/* Libraries mark their own small routines with ranges, which alone make no picture of the program. */
static bool has_names(const struct ranking *ranking, enum grouping by, const struct cell_tally *tally)
{
    double named_ns = 0, whole_ns = 0;
    for (size_t i = 0; i < tally->cells.count; i++) {
        const struct cell *cell = &tally->cells.items[i];
        uint32_t name =
            by == BY_RANGE ? cell->key.range : ranking->callers.name_of[grouping_aspect(by)][cell->key.caller];
        named_ns += name ? cell->total_ns : 0;
        whole_ns += cell->total_ns;
    }
    return named_ns > (by == BY_RANGE ? whole_ns / 100 : 0);
}

static void add_flame(struct tree tree, enum grouping by, const struct cell_tally *tally, size_t most_nodes,
                      struct flames *out)
{
    if (!has_names(&tree.diagnosis->analysis.selection.ranking, by, tally))
        return;
    child_of(&tree, (struct flame_node){.name = "all"}, NAME_ABSENT);
    for (size_t i = 0; i < tally->cells.count; i++)
        if (tally->cells.items[i].total_ns > 0)
            add_cell(&tree, by, &tally->cells.items[i]);
    out->items[out->count].by = by;
    keep_largest(&tree, most_nodes, &out->items[out->count++], &out->arena);
    names_free(&tree.labels);
    names_free(&tree.keys);
    free(tree.branches.items);
}

int flames_make(const struct diagnosis *diagnosis, size_t most_nodes, struct flames *out, struct error *err)
{
    static const enum grouping groupings[] = {BY_MODULE, BY_OPERATOR, BY_LINE, BY_RANGE};
    const struct selection *selection = &diagnosis->analysis.selection;
    const struct recording *recording = diagnosis->analysis.recording;
    *out = (struct flames){0};
    if (recording->callers.count == 1 && recording->ranges.count == 1)
        return 0;
    const struct kernel_diagnosis **kernel_of = arena_alloc(&out->arena, selection->groups.count, sizeof(void *));
    for (size_t i = 0; i < diagnosis->kernel_count; i++)
        kernel_of[diagnosis->kernels[i].results->index] = &diagnosis->kernels[i];
    bool *is_users = arena_alloc(&out->arena, recording->source_files.count, sizeof *is_users);
    for (size_t i = 0; i < recording->source_files.count; i++)
        is_users[i] = host_path_is_users(recording->source_files.items[i].path);
    struct cell_tally tally = {0};
    int status = selection_each(selection, SUMMARIES_SUFFICE, add_launches, &tally, err);
    if (status == 0)
        status = scope_each_copy(&selection->scope, add_copy, &tally, err);
    for (size_t i = 0; status == 0 && i < COUNT_OF(groupings); i++)
        add_flame((struct tree){diagnosis, kernel_of, .is_users = is_users}, groupings[i], &tally, most_nodes, out);
    names_free(&tally.keys);
    free(tally.cells.items);
    return status;
}
