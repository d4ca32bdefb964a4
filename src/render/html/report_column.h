/* Whole numbers as text, a third of the size of a JSON array. Each is written as its difference from the one before,
 * with the sign in the lowest bit, in digits of five bits from the lowest up. A sixth bit says that more follow.
 * The code 1, which would be a difference of -0, begins a run of equal numbers, and the next code is its length. */
#pragma once

#include "base/text.h"
#include "render/data/json_out.h"

/* Set the name, and leave the rest zero. */
struct column {
    const char *name;
    struct text text;
    int64_t last;
    uint64_t repeats; /* of `last`, not yet written */
};

/* One value for each of the columns. */
void columns_add_row(struct column *columns, const int64_t *values, size_t count);
/* {count, packed: {name: text}}. Releases the columns. */
json_t *columns_json(struct column *columns, size_t count, size_t rows);
