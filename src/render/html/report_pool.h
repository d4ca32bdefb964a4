/* The report has thousands of explanation trees that share most of their words and branches. Each string and each
 * node is stored once, and referred to by its index. */
#pragma once

#include "metric/explain.h"
#include "render/data/json_out.h"

/* All zeros is empty. */
struct report_pool {
    /* A node's key is its [name, value, about, formula, with values, note, children...]; the first six are strings. */
    struct names strings, node_keys;
    ARRAY(size_t) child_counts;
};

int report_pool_string(struct report_pool *pool, const char *text); /* NULL is "" */
int report_pool_tree(struct report_pool *pool, const struct explanation *node);
/* Sets the members "strings", "nodes" and "children", and releases the pool. */
void report_pool_finish(struct report_pool *pool, json_t *document);
