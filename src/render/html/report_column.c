#include "render/html/report_column.h"

enum { RUN_CODE = 1, SHORTEST_RUN = 3 };

static void write_code(struct column *column, uint64_t rest)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    do {
        text_append(&column->text, &digits[(rest & 31) | (rest > 31 ? 32 : 0)], 1);
    } while (rest >>= 5);
}

static void write_repeats(struct column *column)
{
    if (column->repeats >= SHORTEST_RUN) {
        write_code(column, RUN_CODE);
        write_code(column, 2 * column->repeats);
        column->repeats = 0;
    }
    for (; column->repeats; column->repeats--)
        write_code(column, 0);
}

static void column_add(struct column *column, int64_t value)
{
    if (value == column->last) {
        column->repeats++;
        return;
    }
    write_repeats(column);
    write_code(column, value < column->last ? 2 * ((uint64_t)column->last - (uint64_t)value) + 1
                                            : 2 * ((uint64_t)value - (uint64_t)column->last));
    column->last = value;
}

void columns_add_row(struct column *columns, const int64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        column_add(&columns[i], values[i]);
}

json_t *columns_json(struct column *columns, size_t count, size_t rows)
{
    json_t *packed = json_object();
    for (struct column *column = columns; column < columns + count; column++) {
        write_repeats(column);
        json_object_set_new(packed, column->name, json_string(text_string(&column->text)));
        free(column->text.bytes);
    }
    return json_pack("{s:I,s:o}", "count", (json_int_t)rows, "packed", packed);
}
