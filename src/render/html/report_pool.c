#include "render/html/report_pool.h"

#include <math.h>

#include "base/number.h"
#include "render/html/report_column.h"

enum { NODE_STRINGS = 6, DIGITS = 6 };

int report_pool_string(struct report_pool *pool, const char *text)
{
    return (int)names_add(&pool->strings, text ? text : "");
}

int report_pool_tree(struct report_pool *pool, const struct explanation *node)
{
    static const char *const kinds[] = {[EXPLAIN_FORMULA] = "",
                                        [EXPLAIN_COUNTER] = "A hardware counter.",
                                        [EXPLAIN_FIELD] = "Recorded with each launch."};
    struct arena arena = {0};
    const char *const strings[NODE_STRINGS] = {
        node->name,
        node->missing        ? "missing"
        : isnan(node->value) ? ""
                             : arena_printf(&arena, "%s %s", number_significant(node->value, DIGITS).text, node->unit),
        node->kind == EXPLAIN_CONSTANT ? arena_printf(&arena, "From %s.", node->about)
        : node->is_repeat              ? "As above."
        : *node->about                 ? node->about
                                       : kinds[node->kind],
        node->formula,
        node->missing ? "" : node->with_values,
        node->missing    ? node->missing
        : node->estimate ? arena_printf(&arena, "An estimate: %s.", node->estimate)
                         : "",
    };
    size_t count = NODE_STRINGS + node->child_count;
    int *indices = arena_alloc(&arena, count, sizeof *indices);
    for (size_t i = 0; i < count; i++)
        indices[i] = i < NODE_STRINGS ? report_pool_string(pool, strings[i])
                                      : report_pool_tree(pool, &node->children[i - NODE_STRINGS]);
    uint32_t index = names_add_bytes(&pool->node_keys, indices, count * sizeof *indices);
    if (index == pool->child_counts.count)
        *ARRAY_PUSH(pool->child_counts) = node->child_count;
    arena_free(&arena);
    return (int)index;
}

/* The children of all nodes are one list, in which each node's end at its `end`. */
static void add_nodes(const struct report_pool *pool, json_t *document)
{
    struct column columns[NODE_STRINGS + 1] = {{.name = "name"},    {.name = "value"},      {.name = "about"},
                                               {.name = "formula"}, {.name = "withValues"}, {.name = "note"},
                                               {.name = "end"}},
                                         children = {.name = "node"};
    size_t end = 0;
    for (size_t node = 0; node < pool->node_keys.count; node++) {
        const int *indices = (const void *)pool->node_keys.items[node];
        size_t count = pool->child_counts.items[node];
        int64_t row[NODE_STRINGS + 1] = {[NODE_STRINGS] = (int64_t)(end += count)};
        for (size_t i = 0; i < NODE_STRINGS; i++)
            row[i] = indices[i];
        columns_add_row(columns, row, COUNT_OF(columns));
        for (size_t i = 0; i < count; i++)
            columns_add_row(&children, &(int64_t){indices[NODE_STRINGS + i]}, 1);
    }
    json_object_set_new(document, "nodes", columns_json(columns, COUNT_OF(columns), pool->node_keys.count));
    json_object_set_new(document, "children", columns_json(&children, 1, end));
}

void report_pool_finish(struct report_pool *pool, json_t *document)
{
    json_t *strings = json_array();
    for (size_t i = 0; i < pool->strings.count; i++)
        json_array_append_new(strings, json_out_text(pool->strings.items[i]));
    json_object_set_new(document, "strings", strings);
    add_nodes(pool, document);
    free(pool->child_counts.items);
    names_free(&pool->strings);
    names_free(&pool->node_keys);
}
