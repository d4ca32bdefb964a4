#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

enum { MOST_SUGGESTIONS = 3, LONGEST_COMPARED = 128 };

void text_append(struct text *text, const char *bytes, size_t length)
{
    if (!text->bytes || text->length + length >= text->capacity) {
        text->capacity = 2 * (text->length + length) + 64;
        text->bytes = memory_resize(text->bytes, text->capacity, 1);
    }
    memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
    text->bytes[text->length] = '\0';
}

void text_printf(struct text *text, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *string = memory_vprintf(format, args);
    va_end(args);
    text_append(text, string, strlen(string));
    free(string);
}

const char *text_string(const struct text *text)
{
    return text->bytes ? text->bytes : "";
}

char *text_finish(struct text *text, struct arena *arena)
{
    char *string = arena_strndup(arena, text_string(text), text->length);
    free(text->bytes);
    *text = (struct text){0};
    return string;
}

const char *text_plural(size_t count)
{
    return count == 1 ? "" : "s";
}

bool text_starts_with(const char *string, const char *prefix)
{
    while (*prefix && *string == *prefix)
        string++, prefix++;
    return !*prefix;
}

bool text_ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(string + length - suffix_length, suffix) == 0;
}

bool text_to_integer(const char *string, int64_t *out)
{
    char *end = NULL;
    errno = 0;
    long long value = strtoll(string, &end, 10);
    if (errno || end == string || *end)
        return false;
    *out = value;
    return true;
}

bool text_to_double(const char *string, double *out)
{
    char *end = NULL;
    double value = strtod(string, &end);
    if (end == string || *end || !isfinite(value))
        return false;
    *out = value;
    return true;
}

static locale_t utf8_locale;

static void open_utf8_locale(void)
{
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

/* Unicode keeps these out of text for good. cairo stops drawing at one, and XML forbids some. */
static bool is_noncharacter(wchar_t character)
{
    return (character & 0xfffe) == 0xfffe || (character >= 0xfdd0 && character <= 0xfdef);
}

bool text_is_plain(const char *string)
{
    while (*string >= ' ' && *string <= '~')
        string++;
    return !*string;
}

static char *clean_copy(const char *string, bool hide_controls)
{
    if (text_is_plain(string)) /* nearly all text, and a table has tens of thousands of cells */
        return memory_strdup(string);
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_utf8_locale);
    locale_t previous = uselocale(utf8_locale);
    struct text clean = {0};
    text_append(&clean, "", 0);
    for (size_t left = strlen(string), length = 0; left > 0; string += length, left -= length) {
        wchar_t character = 0;
        length = mbrtowc(&character, string, left, &(mbstate_t){0});
        if (length > left || character > 0x10ffff || (hide_controls && is_noncharacter(character))) {
            length = 1;
            text_append(&clean, "\xef\xbf\xbd", 3);
        } else if (hide_controls && character != '\n' && (character < ' ' || (character >= 0x7f && character < 0xa0))) {
            text_append(&clean, "?", 1);
        } else {
            text_append(&clean, string, length);
        }
    }
    uselocale(previous);
    return clean.bytes;
}

char *text_valid_utf8(const char *string)
{
    return clean_copy(string, false);
}

char *text_printable(const char *string)
{
    return clean_copy(string, true);
}

char *text_printable_line(const char *string)
{
    char *line = text_printable(string);
    for (char *at = line; (at = strchr(at, '\n'));)
        *at = '?';
    return line;
}

size_t text_width(const char *string)
{
    size_t width = 0;
    for (; *string; string++)
        width += (*string & 0xc0) != 0x80;
    return width;
}

/* The fewest edits that turn the word into some part of the candidate, ignoring case. */
static size_t edits_to_part(const char *word, size_t length, const char *candidate)
{
    size_t column[LONGEST_COMPARED + 1], best = length;
    for (size_t i = 0; i <= length; i++)
        column[i] = i;
    for (; *candidate; candidate++) {
        size_t diagonal = 0;
        for (size_t i = 1; i <= length; i++) {
            size_t replace = diagonal + (tolower((unsigned char)word[i - 1]) != tolower((unsigned char)*candidate));
            size_t skip = 1 + (column[i] < column[i - 1] ? column[i] : column[i - 1]);
            diagonal = column[i];
            column[i] = replace < skip ? replace : skip;
        }
        if (column[length] < best)
            best = column[length];
    }
    return best;
}

struct suggestion text_suggest(const char *word, const char *const *candidates, size_t count)
{
    size_t length = strnlen(word, LONGEST_COMPARED), found = 0;
    struct {
        const char *name;
        size_t score;
    } best[MOST_SUGGESTIONS + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        size_t edits = edits_to_part(word, length, candidates[i]), place = found;
        if (edits > (length + 1) / 3)
            continue;
        size_t score = edits * 1024 + strnlen(candidates[i], 1023);
        for (; place > 0 && best[place - 1].score > score; place--)
            best[place] = best[place - 1];
        best[place].name = candidates[i];
        best[place].score = score;
        found += found < MOST_SUGGESTIONS;
    }
    struct suggestion suggestion = {""};
    for (size_t i = 0, used = 0; i < found; i++) {
        const char *lead = i == 0 ? "; did you mean " : i + 1 == found ? " or " : ", ";
        used += (size_t)snprintf(suggestion.text + used, sizeof suggestion.text - used, "%s%.120s%s", lead,
                                 best[i].name, i + 1 == found ? "?" : "");
    }
    return suggestion;
}
