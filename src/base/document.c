#include "base/document.h"

#include <string.h>
#include <yaml.h>

#include "base/names.h"
#include "base/text.h"

struct reader {
    yaml_parser_t parser;
    yaml_event_t event;
    struct arena *arena;
    const char *file, *bytes;
    size_t size;
    struct error *err;
};

static int next_event(struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(&reader->parser, &reader->event))
        return 0;
    if (parser->error == YAML_READER_ERROR)
        return error_set(reader->err, "%s: byte %zu: %s", reader->file, parser->problem_offset, parser->problem);
    bool has_tabs = parser->error == YAML_SCANNER_ERROR && memmem(reader->bytes, reader->size, "\n\t", 2);
    return error_set(reader->err, "%s: line %zu: %s%s", reader->file, parser->problem_mark.line + 1, parser->problem,
                     has_tabs ? " (YAML is indented with spaces, not tabs)" : "");
}

static int read_node(struct reader *reader, int depth, struct node *node);

static int read_entry(struct reader *reader, int depth, struct names *keys, struct node *entry)
{
    struct node key;
    size_t known = keys->count;
    if (read_node(reader, depth, &key) < 0 || node_expect(&key, NODE_SCALAR, reader->err) < 0)
        return -1;
    if (names_add(keys, key.text) < known)
        return node_error(reader->err, &key, "'%s' is given twice", key.text);
    if (next_event(reader) < 0 || read_node(reader, depth, entry) < 0)
        return -1;
    entry->key = key.text;
    entry->line = key.line;
    return 0;
}

static int read_children(struct reader *reader, int depth, struct node *node)
{
    ARRAY(struct node) children = {0};
    struct names keys = {0};
    int status = 0;
    while (status == 0 && (status = next_event(reader)) == 0 && reader->event.type != YAML_MAPPING_END_EVENT &&
           reader->event.type != YAML_SEQUENCE_END_EVENT) {
        struct node *child = ARRAY_PUSH(children);
        status = node->kind == NODE_MAP ? read_entry(reader, depth, &keys, child) : read_node(reader, depth, child);
    }
    node->children = arena_copy(reader->arena, children.items, children.count, sizeof *children.items);
    node->count = children.count;
    free(children.items);
    names_free(&keys);
    return status;
}

static int read_node(struct reader *reader, int depth, struct node *node)
{
    const yaml_event_t *event = &reader->event;
    *node = (struct node){.text = "", .file = reader->file, .line = event->start_mark.line + 1};
    if (depth > DOCUMENT_DEPTH_LIMIT)
        return node_error(reader->err, node, "nested deeper than the limit of %d levels", DOCUMENT_DEPTH_LIMIT);
    if (event->type == YAML_ALIAS_EVENT)
        return node_error(reader->err, node, "YAML aliases are not supported");
    if (event->type == YAML_SCALAR_EVENT) {
        node->text = arena_strndup(reader->arena, (const char *)event->data.scalar.value, event->data.scalar.length);
        return 0;
    }
    node->kind = event->type == YAML_MAPPING_START_EVENT ? NODE_MAP : NODE_LIST;
    return read_children(reader, depth + 1, node);
}

static int read_stream(struct reader *reader, struct node *root)
{
    for (bool seen = false; next_event(reader) == 0;) {
        if (reader->event.type == YAML_STREAM_END_EVENT)
            return 0;
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        if (seen)
            return error_set(reader->err, "%s: line %zu: a second YAML document starts here", reader->file,
                             reader->event.start_mark.line + 1);
        seen = true;
        if (next_event(reader) < 0 || read_node(reader, 0, root) < 0)
            break;
    }
    return -1;
}

int document_parse(struct arena *arena, const char *file, const char *bytes, size_t size, const struct node **root,
                   struct error *err)
{
    struct reader reader = {
        .arena = arena, .file = arena_strdup(arena, file), .bytes = bytes, .size = size, .err = err};
    struct node *node = arena_alloc(arena, 1, sizeof *node);
    *node = (struct node){.kind = NODE_MAP, .text = "", .file = reader.file, .line = 1};
    if (!yaml_parser_initialize(&reader.parser))
        return error_set(err, "out of memory");
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)bytes, size);
    int status = read_stream(&reader, node);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    if (status == 0)
        *root = node;
    return status;
}

const struct node *node_get(const struct node *map, const char *key)
{
    for (size_t i = 0; map && map->kind == NODE_MAP && i < map->count; i++)
        if (strcmp(map->children[i].key, key) == 0)
            return &map->children[i];
    return NULL;
}

const char *node_text(const struct node *map, const char *key, const char *fallback)
{
    const struct node *node = node_get(map, key);
    return node ? node->text : fallback;
}

bool node_lists(const struct node *list, const char *word)
{
    for (size_t i = 0; list && i < list->count; i++)
        if (strcmp(list->children[i].text, word) == 0)
            return true;
    return false;
}

int node_to_double(const struct node *node, double *out, struct error *err)
{
    return text_to_double(node->text, out) ? 0 : node_error(err, node, "'%s' is not a number", node->text);
}

int node_expect(const struct node *node, enum node_kind kind, struct error *err)
{
    static const char *const kinds[] = {"a single value", "a list", "entries of the form 'name: value'"};
    return node->kind == kind ? 0 : node_error(err, node, "expected %s, found %s", kinds[kind], kinds[node->kind]);
}

int node_check_keys(const struct node *map, const char *const *known, struct error *err)
{
    if (node_expect(map, NODE_MAP, err) < 0)
        return -1;
    for (size_t i = 0; i < map->count; i++) {
        const struct node *entry = &map->children[i];
        size_t at = 0;
        while (known[at] && strcmp(known[at], entry->key) != 0)
            at++;
        if (!known[at])
            return node_error(err, entry, "unknown field '%s'%s", entry->key, text_suggest(entry->key, known, at).text);
    }
    return 0;
}
