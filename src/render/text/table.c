#include "render/text/table.h"

#include <string.h>

#include "base/names.h"
#include "base/text.h"
#include "render/data/csv_out.h"

enum { GAP = 2, NARROWEST_ELASTIC = 24, KEPT_BEFORE_SHARED = 9 };

void table_column(struct table *table, const char *title, enum alignment alignment)
{
    *ARRAY_PUSH(table->columns) = (struct table_column){arena_strdup(&table->arena, title), alignment};
}

void table_cell(struct table *table, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    ARRAY_PUSH(table->cells)->text = arena_vprintf(&table->arena, format, args);
    va_end(args);
}

void table_style(struct table *table, enum style style)
{
    table->cells.items[table->cells.count - 1].style = style;
}

void table_free(struct table *table)
{
    free(table->columns.items);
    free(table->cells.items);
    arena_free(&table->arena);
    *table = (struct table){0};
}

static size_t *column_widths(struct table *table, size_t available)
{
    size_t count = table->columns.count, total = table->indent;
    size_t *widths = arena_alloc(&table->arena, count, sizeof *widths);
    for (size_t column = 0; column < count; column++) {
        widths[column] = text_width(table->columns.items[column].title);
        for (size_t i = column; i < table->cells.count; i += count)
            if (text_width(table->cells.items[i].text) > widths[column])
                widths[column] = text_width(table->cells.items[i].text);
        total += widths[column] + (column ? GAP : 0);
    }
    for (size_t column = count; column-- > 0 && total > available;) {
        if (table->columns.items[column].alignment != ALIGN_ELASTIC || widths[column] <= NARROWEST_ELASTIC)
            continue;
        size_t spare = widths[column] - NARROWEST_ELASTIC, cut = total - available < spare ? total - available : spare;
        widths[column] -= cut;
        total -= cut;
    }
    return widths;
}

/* One line of at most `width` characters. */
static const char *fit(struct arena *arena, const char *text, size_t width)
{
    char *line = arena_strdup(arena, text), *end = line;
    for (char *feed = strchr(line, '\n'); feed; feed = strchr(feed, '\n'))
        *feed = ' ';
    if (text_width(line) <= width)
        return line;
    for (size_t kept = 0; (*end & 0xc0) == 0x80 || ++kept < width;)
        end++;
    return arena_printf(arena, "%.*s…", (int)(end - line), line);
}

/* Cells that would look the same once cut. */
struct lookalikes {
    const char *first;
    size_t shared; /* how many bytes they all begin with */
    bool differ;
};

/* Leaves out the middle of what such cells share, so that the word in which they differ shows. */
static void keep_cells_distinct(struct table *table, size_t column, size_t width)
{
    struct names cuts = {0};
    size_t rows = table->cells.count / table->columns.count + 1;
    struct lookalikes *sets = memory_alloc(rows, sizeof *sets);
    uint32_t *set_of = memory_alloc(table->cells.count, sizeof *set_of);
    for (size_t i = column; i < table->cells.count; i += table->columns.count) {
        const char *text = table->cells.items[i].text;
        set_of[i] = names_add(&cuts, fit(&table->arena, text, width));
        struct lookalikes *set = &sets[set_of[i]];
        if (!set->first)
            *set = (struct lookalikes){text, strlen(text), false};
        size_t same = 0;
        while (same < set->shared && text[same] == set->first[same])
            same++;
        set->shared = same;
        set->differ |= text[same] != set->first[same];
    }
    for (size_t i = column; i < table->cells.count; i += table->columns.count) {
        const char *text = table->cells.items[i].text;
        size_t start = sets[set_of[i]].shared, earliest = start > width / 3 ? start - width / 3 : 0;
        if (!sets[set_of[i]].differ)
            continue;
        while (start > 0 && ((start > earliest && !strchr("_<(,:/ ", text[start - 1])) || (text[start] & 0xc0) == 0x80))
            start--;
        size_t tail = text_width(text + start);
        size_t head = tail + KEPT_BEFORE_SHARED < width ? width - tail : KEPT_BEFORE_SHARED + 1;
        table->cells.items[i].text = arena_printf(&table->arena, "%s%s", fit(&table->arena, text, head), text + start);
    }
    free(set_of);
    free(sets);
    names_free(&cuts);
}

static void print_row(struct table *table, const size_t *widths, const struct table_cell *cells, size_t count,
                      FILE *out)
{
    size_t owed = table->indent; /* spaces wait for text, so that no line ends in them */
    for (size_t column = 0; column < count; column++) {
        const char *text = fit(&table->arena, cells[column].text, widths[column]);
        size_t slack = widths[column] - text_width(text);
        size_t before = table->columns.items[column].alignment == ALIGN_RIGHT ? slack : 0;
        owed += before;
        if (*text) {
            fprintf(out, "%*s", (int)owed, "");
            terminal_write(out, cells[column].style, text);
            owed = 0;
        }
        owed += slack - before + GAP;
    }
    fputc('\n', out);
}

void table_print(struct table *table, FILE *out)
{
    size_t count = table->columns.count;
    const size_t *widths = column_widths(table, terminal_width(out));
    struct table_cell *heading = arena_alloc(&table->arena, count, sizeof *heading);
    bool titled = false;
    for (size_t column = 0; column < count; column++) {
        heading[column] = (struct table_cell){table->columns.items[column].title, STYLE_BOLD};
        if (table->columns.items[column].alignment == ALIGN_ELASTIC && widths[column] >= NARROWEST_ELASTIC)
            keep_cells_distinct(table, column, widths[column]);
        titled |= *heading[column].text != '\0';
    }
    if (titled)
        print_row(table, widths, heading, count, out);
    for (size_t first = 0; count && first + count <= table->cells.count; first += count)
        print_row(table, widths, &table->cells.items[first], count, out);
    table_free(table);
}

void table_print_csv(struct table *table, FILE *out)
{
    size_t count = table->columns.count;
    for (size_t column = 0; column < count; column++)
        csv_out_field(out, table->columns.items[column].title, column + 1 == count);
    table_print_csv_rows(table, out);
}

void table_print_csv_rows(struct table *table, FILE *out)
{
    size_t count = table->columns.count;
    for (size_t i = 0; count && i < table->cells.count; i++)
        csv_out_field(out, table->cells.items[i].text, (i + 1) % count == 0);
    table_free(table);
}
