#include "base/csv_row.h"

#include <endian.h>
#include <math.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/text.h"

enum { NUMBER_LIMIT_BYTES = 400, EXACT_DIGITS = 18 };

static void make_room(struct csv_row *row, size_t bytes)
{
    if (bytes + 2 <= row->capacity)
        return;
    row->capacity = 2 * bytes + 2;
    row->ends = memory_resize(row->ends, row->capacity, sizeof *row->ends);
    row->decoded = memory_resize(row->decoded, row->capacity, 1);
}

/* Field widths are too irregular to predict, so no branch depends on a single byte. */
static void note_delimiters(struct csv_row *row, size_t at, size_t to)
{
    uint32_t *end = row->ends + row->count;
    const char *bytes = row->bytes, delimiter = row->delimiter;
#ifdef __SSE2__
    for (; at + 64 <= to; at += 64) {
        uint64_t found = 0;
#pragma GCC unroll 4
        for (size_t part = 0; part < 64; part += 16) {
            __m128i same = _mm_cmpeq_epi8(_mm_loadu_si128((const void *)(bytes + at + part)), _mm_set1_epi8(delimiter));
            found |= (uint64_t)_mm_movemask_epi8(same) << part;
        }
        uint32_t *next = end;
        end += __builtin_popcountll(found);
        for (; next < end; next += 4) {
#pragma GCC unroll 4
            for (int i = 0; i < 4; i++) {
                next[i] = (uint32_t)at + (uint32_t)__builtin_ctzll(found | 1ULL << 63);
                found &= found - 1;
            }
        }
    }
#endif
    for (; at < to; at++) {
        *end = (uint32_t)at;
        end += bytes[at] == delimiter;
    }
    row->count = (size_t)(end - row->ends);
}

static size_t find_byte(const char *bytes, size_t from, size_t to, char byte)
{
    const char *found = memchr(bytes + from, byte, to - from);
    return found ? (size_t)(found - bytes) : to;
}

static size_t field_start(const struct csv_row *row, size_t field)
{
    return field ? row->ends[field - 1] + 1 : 0;
}

static bool opens_field(const struct csv_row *row, size_t quote)
{
    size_t start = field_start(row, row->count);
    while (quote > start && row->bytes[quote - 1] == ' ')
        quote--;
    return quote == start;
}

static size_t find_closing_quote(const char *bytes, size_t opening, size_t size)
{
    size_t at = find_byte(bytes, opening + 1, size, '"');
    while (at + 1 < size && bytes[at + 1] == '"')
        at = find_byte(bytes, at + 2, size, '"');
    return at;
}

enum csv_row_end csv_row_split(struct csv_row *row, const char *bytes, size_t size)
{
    row->bytes = bytes;
    row->count = row->inner_lines = 0;
    size_t line_end = find_byte(bytes, 0, size, row->newline);
    bool open_quote = false;
    make_room(row, line_end);
    for (size_t at = 0; at < line_end;) {
        size_t quote = find_byte(bytes, at, line_end, '"');
        note_delimiters(row, at, quote);
        if (quote < line_end && opens_field(row, quote)) {
            quote = find_closing_quote(bytes, quote, size);
            open_quote = quote == size;
            for (; line_end < quote; row->inner_lines++)
                line_end = find_byte(bytes, line_end + 1, size, row->newline);
            make_room(row, line_end);
        }
        at = quote + 1;
    }
    row->ends[row->count++] = (uint32_t)(line_end - (line_end > 0 && bytes[line_end - 1] == '\r'));
    row->length = line_end + (line_end < size);
    if (open_quote)
        return CSV_ROW_OPEN_QUOTE;
    return line_end < size ? CSV_ROW_WHOLE : CSV_ROW_NO_LINE_END;
}

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r';
}

static void trim(const char **from, const char **to)
{
    while (*from < *to && is_blank(**from))
        ++*from;
    while (*from < *to && is_blank((*to)[-1]))
        --*to;
}

const char *csv_row_text(struct csv_row *row, size_t field)
{
    if (field >= row->count)
        return "";
    char *text = row->decoded + field_start(row, field), *out = text;
    const char *from = row->bytes + field_start(row, field), *to = row->bytes + row->ends[field];
    trim(&from, &to);
    if (to - from >= 2 && *from == '"' && to[-1] == '"') {
        from++, to--;
        trim(&from, &to);
        for (const char *quote = NULL; from < to && (quote = memmem(from, (size_t)(to - from), "\"\"", 2));
             from = quote + 2)
            out = mempcpy(out, from, (size_t)(quote + 1 - from));
    }
    *(char *)mempcpy(out, from, (size_t)(to - from)) = '\0';
    return text;
}

/* Whether the digits up to `end` stand in groups of three, as in 1,048,576. */
static bool is_grouped(const char *text, const char *end, char mark)
{
    text += *text == '-' || *text == '+';
    size_t first = strspn(text, "0123456789");
    if (first < 1 || first > 3 || *text == '0' || text + first == end)
        return false;
    for (text += first; text < end; text += 4)
        if (*text != mark || strspn(text + 1, "0123456789") != 3)
            return false;
    return text == end;
}

/* Sets the decimal mark, or '\0' for a whole number. Semicolons go with decimal commas, and commas with points. */
static bool find_decimal_mark(const char *text, char delimiter, char *mark)
{
    const char *point = strrchr(text, '.'), *comma = strrchr(text, ',');
    const char *last = !point || (comma && comma > point) ? comma : point;
    *mark = '\0';
    if (!last || strchr(text, *last) != last)
        return true;
    *mark = *last;
    if ((point && comma) || !is_grouped(text, text + strlen(text), *last))
        return true;
    return (*last == ',') == (delimiter == ';');
}

static int parse_number(const char *text, char delimiter, double *out, struct error *err)
{
    if (!*text || strcasecmp(text, "nan") == 0 || strcasecmp(text, "-nan") == 0 || strcasecmp(text, "n/a") == 0) {
        *out = NAN;
        return 0;
    }
    char mark = '\0', plain[NUMBER_LIMIT_BYTES], *next = plain;
    if (strlen(text) >= sizeof plain)
        return error_set(err, "'%.40s...' is not a number", text);
    if (!find_decimal_mark(text, delimiter, &mark))
        return error_set(err, "'%s' is ambiguous, as '%c' may mark thousands or decimals; save without digit groups",
                         text, mark);
    const char *whole_end = strchrnul(text, mark), *at = text;
    char group = text[strspn(text, "+-0123456789")];
    if (group && strchr(",.' ", group) && is_grouped(text, whole_end, group)) {
        /* The file's shorter numbers, such as 1.024, would pass for decimals. */
        if (group == (delimiter == ';' ? ',' : '.'))
            return error_set(err,
                             "'%.40s' has '%c' between thousands, where %s takes it for the decimal mark; save "
                             "without digit groups",
                             text, group, delimiter == ';' ? "a file with semicolons" : "a file without semicolons");
        for (; at < whole_end; at++)
            if (*at != group)
                *next++ = *at;
    }
    for (; *at; at++)
        *next++ = (char)(*at == mark ? '.' : *at);
    *next = '\0';
    return text_to_double(plain, out) ? 0 : error_set(err, "'%.40s' is not a number", text);
}

int csv_row_number(struct csv_row *row, size_t field, double *out, struct error *err)
{
    if (field < row->count) {
        /* Nearly every counter is a whole number, which some tools write as 123.000000. */
        const char *from = row->bytes + field_start(row, field), *to = row->bytes + row->ends[field], *at = from;
        uint64_t value = 0;
        for (; at < to && (unsigned char)(*at - '0') < 10; at++)
            value = value * 10 + (uint64_t)(*at - '0');
        bool fits = at > from && at - from <= EXACT_DIGITS;
        if (at < to && *at == '.' && row->delimiter == ',')
            for (at++; at < to && *at == '0';)
                at++;
        if (fits && at == to) {
            *out = (double)(int64_t)value;
            return 0;
        }
    }
    return parse_number(csv_row_text(row, field), row->delimiter, out, err);
}

/* Converts 1 to 8 digits at once, from the 8 bytes that end with them. */
static bool read_short_integer(const char *end, uint32_t digits, double *out)
{
    uint64_t word = 0;
    memcpy(&word, end - sizeof word, sizeof word);
    word = (le64toh(word) ^ 0x3030303030303030) & UINT64_MAX << (64 - 8 * digits);
    if ((word | (word + 0x7676767676767676)) & 0x8080808080808080) /* some byte is above 9 */
        return false;
    word = (word * (1 + (10 << 8)) >> 8) & 0x00ff00ff00ff00ff;
    word = (word * (1 + (100 << 16)) >> 16) & 0x0000ffff0000ffff;
    *out = (int32_t)(word * (1 + (10000ULL << 32)) >> 32);
    return true;
}

size_t csv_row_numbers(struct csv_row *row, const uint32_t *fields, size_t count, double *out, struct error *err)
{
    const uint32_t *ends = row->ends;
    const char *bytes = row->bytes;
    size_t width = row->count;
    for (size_t i = 0; i < count; i++) {
        uint32_t field = fields[i];
        if (field > 0 && field < width && ends[field] >= 10) {
            uint32_t end = ends[field] - 2 * (uint32_t)(memcmp(bytes + ends[field] - 2, ".0", 2) == 0);
            uint32_t digits = end - ends[field - 1] - 1;
            if (digits - 1 < 8 && read_short_integer(bytes + end, digits, &out[i]))
                continue;
        }
        if (csv_row_number(row, field, &out[i], err) < 0)
            return i;
    }
    return count;
}

void csv_row_free(struct csv_row *row)
{
    free(row->ends);
    free(row->decoded);
    *row = (struct csv_row){0};
}
