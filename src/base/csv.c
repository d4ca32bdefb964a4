#include "base/csv.h"

#include <math.h>
#include <string.h>

#include "base/gzip.h"

enum { BLOCK_BYTES = 256 << 10 };

struct csv_input {
    struct gzip_reader *file;
    char *buffer;
    size_t start, end, capacity; /* the bytes from start to end are not yet used */
    uint64_t buffer_offset;
    size_t next_line;
    bool at_end;
    struct text header;
    struct arena arena;
};

static int refuse_binary(const struct csv *csv, const char *bytes, size_t size, struct error *err)
{
    if (!memchr(bytes, '\0', size))
        return 0;
    const unsigned char *first = (const unsigned char *)csv->input->buffer;
    if (csv->input->buffer_offset == 0 && size >= 2 && first[0] + first[1] == 0xfe + 0xff)
        return error_set(err, "%s is UTF-16 text; save it as UTF-8", csv->path);
    return error_set(err, "%s is not text: it holds binary data", csv->path);
}

static int read_more(struct csv *csv, struct error *err)
{
    struct csv_input *in = csv->input;
    size_t kept = in->end - in->start;
    if (kept >= CSV_ROW_LIMIT_BYTES)
        return error_set(err, "%s: line %zu: a row is longer than the limit of %d MiB; is a quote left open?",
                         csv->path, in->next_line, CSV_ROW_LIMIT_BYTES >> 20);
    memmove(in->buffer, in->buffer + in->start, kept);
    in->buffer_offset += in->start;
    in->start = 0;
    in->end = kept;
    if (kept > in->capacity / 2) {
        in->capacity *= 2;
        in->buffer = memory_resize(in->buffer, in->capacity, 1);
    }
    size_t size = 0;
    if (gzip_read(in->file, in->buffer + kept, in->capacity - kept, &size, err) < 0)
        return -1;
    in->end += size;
    in->at_end = in->end < in->capacity;
    return refuse_binary(csv, in->buffer + kept, size, err);
}

static void consume_row(struct csv *csv)
{
    struct csv_input *in = csv->input;
    csv->line = in->next_line;
    csv->offset = in->buffer_offset + in->start;
    in->next_line += 1 + csv->row.inner_lines;
    in->start += csv->row.length;
}

static bool try_header(struct csv *csv, size_t length, csv_header_test is_header)
{
    const char *bytes = csv->input->buffer + csv->input->start;
    for (const char *delimiter = ",;\t|"; *delimiter; delimiter++) {
        csv->row.delimiter = *delimiter;
        csv_row_split(&csv->row, bytes, length);
        if (csv->row.count < 2)
            continue;
        csv->column_count = csv->row.count;
        csv->columns = memory_resize(csv->columns, csv->column_count, sizeof *csv->columns);
        for (size_t i = 0; i < csv->column_count; i++)
            csv->columns[i] = csv_row_text(&csv->row, i);
        while (csv->column_count > 0 && !*csv->columns[csv->column_count - 1])
            csv->column_count--;
        if (is_header(csv))
            return true;
    }
    return false;
}

/* Goes by physical lines, since a program's own output may stand above the header with any quotes in it. */
static int find_header(struct csv *csv, csv_header_test is_header, struct error *err)
{
    struct csv_input *in = csv->input;
    while (in->buffer_offset + in->start < CSV_HEADER_SEARCH_BYTES && in->next_line <= CSV_HEADER_SEARCH_LINES &&
           !(in->at_end && in->start == in->end)) {
        const char *bytes = in->buffer + in->start, *end = memchr(bytes, csv->row.newline, in->end - in->start);
        if (!end && !in->at_end) {
            if (read_more(csv, err) < 0)
                return -1;
            continue;
        }
        size_t length = end ? (size_t)(end + 1 - bytes) : in->end - in->start;
        bool found = try_header(csv, length, is_header);
        csv->row.inner_lines = 0;
        consume_row(csv);
        if (found && csv->column_count > CSV_COLUMN_LIMIT)
            return csv_error(csv, err, "%zu columns are more than the limit of %d", csv->column_count,
                             CSV_COLUMN_LIMIT);
        if (found) {
            for (size_t i = 0; i < csv->column_count; i++)
                csv->columns[i] = arena_strdup(&in->arena, csv->columns[i]);
            text_append(&in->header, bytes, length);
            return 1;
        }
        if (csv->preamble.length + length <= CSV_PREAMBLE_BYTES)
            text_append(&csv->preamble, bytes, length);
    }
    (void)error_set(err, "%s: no line is a header with the expected columns", csv->path);
    return 0;
}

static int start_reading(struct csv *csv, struct error *err)
{
    struct csv_input *in = csv->input;
    if (gzip_open(csv->path, &in->file, err) < 0 || read_more(csv, err) < 0)
        return -1;
    csv->compressed = gzip_is_compressed(in->file);
    if (in->end >= 3 && memcmp(in->buffer, "\xef\xbb\xbf", 3) == 0)
        in->start = 3;
    if (in->start == in->end)
        return error_set(err, "%s is empty", csv->path);
    csv->row.newline = !memchr(in->buffer, '\n', in->end) && memchr(in->buffer, '\r', in->end - 1) ? '\r' : '\n';
    return 0;
}

int csv_open(const char *path, csv_header_test is_header, struct csv **out, struct error *err)
{
    struct csv *csv = memory_alloc(1, sizeof *csv);
    csv->input = memory_alloc(1, sizeof *csv->input);
    *csv->input =
        (struct csv_input){.buffer = memory_resize(NULL, BLOCK_BYTES, 1), .capacity = BLOCK_BYTES, .next_line = 1};
    csv->path = arena_strdup(&csv->input->arena, path);
    int status = start_reading(csv, err) < 0 ? -1 : find_header(csv, is_header, err);
    if (status > 0)
        *out = csv;
    else
        csv_close(csv);
    return status;
}

void csv_close(struct csv *csv)
{
    if (!csv)
        return;
    gzip_close(csv->input->file);
    free(csv->input->buffer);
    free(csv->input->header.bytes);
    arena_free(&csv->input->arena);
    free(csv->input);
    free(csv->columns);
    free(csv->preamble.bytes);
    csv_row_free(&csv->row);
    free(csv);
}

static int fold(char byte)
{
    return byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte == ' ' || byte == '-' ? '_' : byte;
}

size_t csv_column(const struct csv *csv, const char *name)
{
    int first = fold(*name);
    for (size_t column = 0; column < csv->column_count; column++) {
        const char *a = csv->columns[column], *b = name;
        if (fold(*a) != first)
            continue;
        while (*a && fold(*a) == fold(*b))
            a++, b++;
        if (!*a && !*b)
            return column;
    }
    return CSV_ABSENT;
}

size_t csv_column_among(const struct csv *csv, const char *const *names)
{
    size_t column = CSV_ABSENT;
    for (; *names && column == CSV_ABSENT; names++)
        column = csv_column(csv, *names);
    return column;
}

static bool is_empty_from(struct csv_row *row, size_t field)
{
    while (field < row->count && !*csv_row_text(row, field))
        field++;
    return field >= row->count;
}

static bool repeats_header(const struct csv *csv)
{
    const struct text *header = &csv->input->header;
    return csv->row.length == header->length && memcmp(csv->row.bytes, header->bytes, header->length) == 0;
}

int csv_next(struct csv *csv, struct error *err)
{
    struct csv_input *in = csv->input;
    while (!in->at_end || in->start < in->end) {
        enum csv_row_end end = csv_row_split(&csv->row, in->buffer + in->start, in->end - in->start);
        if (end != CSV_ROW_WHOLE && !in->at_end) {
            if (read_more(csv, err) < 0)
                return -1;
            continue;
        }
        consume_row(csv);
        csv->unterminated = end != CSV_ROW_WHOLE;
        if (end == CSV_ROW_OPEN_QUOTE)
            return csv_error(csv, err, "a quote is never closed; the file may be cut short");
        if (is_empty_from(&csv->row, 0) || (!csv->allow_ragged && repeats_header(csv)))
            continue;
        if (csv->allow_ragged || (csv->row.count >= csv->column_count && is_empty_from(&csv->row, csv->column_count)))
            return 1;
        return csv_error(csv, err, "%zu fields, but the header has %zu%s", csv->row.count, csv->column_count,
                         csv->unterminated && csv->row.count < csv->column_count ? "; the file is cut short" : "");
    }
    return 0;
}

const char *csv_text(struct csv *csv, size_t column)
{
    return csv_row_text(&csv->row, column);
}

static int wrap_column(const struct csv *csv, size_t column, struct error *err)
{
    return error_wrap(err, "%s: line %zu: column %.100s", csv->path, csv->line,
                      column < csv->column_count ? csv->columns[column] : "without a name");
}

int csv_number(struct csv *csv, size_t column, double *out, struct error *err)
{
    return csv_row_number(&csv->row, column, out, err) < 0 ? wrap_column(csv, column, err) : 0;
}

int csv_count(struct csv *csv, size_t column, int64_t *out, struct error *err)
{
    double value = NAN;
    if (csv_number(csv, column, &value, err) < 0)
        return -1;
    if (value < 0 || value >= 0x1p63 || value > floor(value)) {
        (void)error_set(err, "'%.40s' is not a count", csv_text(csv, column));
        return wrap_column(csv, column, err);
    }
    if (!(value >= 0x1p53 && text_to_integer(csv_text(csv, column), out)))
        *out = isnan(value) ? -1 : (int64_t)value;
    return 0;
}
