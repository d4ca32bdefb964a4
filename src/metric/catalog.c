#include "metric/catalog.h"

#include <ctype.h>
#include <string.h>

#include "base/embedded.h"
#include "base/file.h"
#include "gpu/architecture.h"

enum { FILE_LIMIT_BYTES = 16 << 20, PHRASE_DEPTH_LIMIT = 16, NAME_LIMIT = 2000 };

struct loader {
    struct catalog *catalog;
    bool is_users;
    struct error *err;
};

static int read_formula(struct loader *loader, const struct node *node, const struct formula **out)
{
    if (!node)
        return 0;
    *out = NULL;
    if (strcmp(node->text, "none") == 0)
        return 0;
    if (formula_parse(&loader->catalog->arena, node->text, out, loader->err) < 0)
        return node_wrap(loader->err, node);
    return 0;
}

static int read_switch(struct loader *loader, const struct node *node, bool *out)
{
    if (!node)
        return 0;
    *out = strcasecmp(node->text, "true") == 0;
    if (!*out && strcasecmp(node->text, "false") != 0)
        return node_error(loader->err, node, "%s is true or false, not '%s'", node->key, node->text);
    return 0;
}

static const char *read_reason(const struct node *entry, const char *field, const char *previous)
{
    const char *text = node_text(entry, field, previous);
    return text && *text && strcmp(text, "none") != 0 ? text : NULL;
}

static int read_fields(struct loader *loader, const struct node *entry, struct definition *definition)
{
    static const char *const fields[] = {"value",     "name",      "unit",        "about",   "peak",
                                         "most",      "roof",      "estimate",    "missing", "normalize",
                                         "quartiles", "instances", POLICY_FIELDS, NULL};
    if (node_check_keys(entry, fields, loader->err) < 0 ||
        policy_read(&loader->catalog->arena, entry, &definition->policy, loader->err) < 0)
        return -1;
    for (size_t i = 0; i < entry->count; i++) {
        bool is_words = policy_has_field(entry->children[i].key);
        if (!is_words && node_expect(&entry->children[i], NODE_SCALAR, loader->err) < 0)
            return -1;
        if (is_words && loader->is_users)
            definition->has_users_words = entry;
    }
    definition->roof = read_reason(entry, "roof", definition->roof);
    definition->name = node_text(entry, "name", definition->name);
    definition->unit = node_text(entry, "unit", definition->unit);
    definition->about = node_text(entry, "about", definition->about);
    definition->estimate = read_reason(entry, "estimate", definition->estimate);
    definition->missing = read_reason(entry, "missing", node_get(entry, "value") ? NULL : definition->missing);
    if (read_formula(loader, node_get(entry, "value"), &definition->value) < 0 ||
        read_formula(loader, node_get(entry, "peak"), &definition->peak) < 0 ||
        read_formula(loader, node_get(entry, "most"), &definition->most) < 0 ||
        read_formula(loader, node_get(entry, "instances"), &definition->instances) < 0 ||
        read_switch(loader, node_get(entry, "normalize"), &definition->normalize) < 0)
        return -1;
    return read_switch(loader, node_get(entry, "quartiles"), &definition->quartiles);
}

static bool is_valid_key(const char *key)
{
    return islower((unsigned char)key[0]) && !key[strspn(key, "abcdefghijklmnopqrstuvwxyz0123456789_.")] &&
           !strstr(key, "__") && !strstr(key, "..") && !text_ends_with(key, ".") && strcmp(key, "i") != 0 &&
           strcmp(key, "all") != 0;
}

/* The maps of a file that define keys, in the order in which they are read. */
enum entry_kind { ENTRY_TERM, ENTRY_METRIC, ENTRY_PHRASE, ENTRY_VERDICT, ENTRY_KIND_COUNT };
#define ENTRY_KINDS "terms", "metrics", "words", "verdicts"

static int read_phrase(struct loader *loader, const struct node *entry, struct definition *definition)
{
    *definition = (struct definition){.key = entry->key,
                                      .name = "",
                                      .unit = "",
                                      .about = "",
                                      .missing = "it is a phrase, not a number",
                                      .is_phrase = true,
                                      .source = entry,
                                      .has_users_words = loader->is_users ? entry : NULL};
    return wording_read(&loader->catalog->arena, entry, &definition->policy.says, loader->err);
}

static int read_definition(struct loader *loader, const struct node *entry, enum entry_kind kind, bool amends)
{
    struct catalog *catalog = loader->catalog;
    bool is_metric = kind == ENTRY_METRIC;
    if (!is_valid_key(entry->key))
        return node_error(loader->err, entry,
                          "'%s' cannot be a key: use lower-case letters, digits, single underscores and dots",
                          entry->key);
    uint32_t index = names_add(&catalog->keys, entry->key);
    bool is_new = index == catalog->definitions.count;
    struct definition *definition = is_new ? ARRAY_PUSH(catalog->definitions) : &catalog->definitions.items[index];
    if (kind == ENTRY_PHRASE)
        return read_phrase(loader, entry, definition);
    /* An entry may replace only a rule's formula, or only its wording. The other part stays. */
    amends |= entry->kind == NODE_MAP && !node_get(entry, "value") && !node_get(entry, "missing");
    if (is_new || !amends)
        *definition = (struct definition){.key = entry->key,
                                          .name = "",
                                          .unit = "",
                                          .about = "",
                                          .roof = definition->roof,
                                          .policy = definition->policy,
                                          .is_metric = is_metric,
                                          .source = entry};
    definition->is_metric |= is_metric;
    definition->removed = strcmp(entry->text, "none") == 0;
    definition->is_users = loader->is_users;
    if (entry->kind == NODE_SCALAR || node_get(entry, "value"))
        definition->source = entry;
    if (entry->kind == NODE_SCALAR)
        definition->missing = NULL;
    if (definition->removed)
        return 0;
    if ((entry->kind == NODE_SCALAR ? read_formula(loader, entry, &definition->value)
                                    : read_fields(loader, entry, definition)) < 0)
        return -1;
    if (kind == ENTRY_VERDICT && (!definition->policy.when || !definition->policy.says))
        return node_error(loader->err, entry, "%s needs 'when' and 'says'", entry->key);
    if (kind == ENTRY_VERDICT)
        definition->missing = "it is a verdict, not a number";
    if (!definition->value && !definition->missing)
        return node_error(loader->err, entry, "%s has no value", entry->key);
    return 0;
}

/* An absent or empty entry is an empty map. */
static int get_map(const struct node *parent, const char *key, const struct node **out, struct error *err)
{
    static const struct node empty = {.kind = NODE_MAP, .text = ""};
    const struct node *node = node_get(parent, key);
    *out = !node || (node->kind == NODE_SCALAR && !*node->text) ? &empty : node;
    return node_expect(*out, NODE_MAP, err);
}

static int read_definitions(struct loader *loader, const struct node *parent, bool amends)
{
    static const char *const kinds[ENTRY_KIND_COUNT] = {ENTRY_KINDS};
    for (enum entry_kind kind = 0; kind < ENTRY_KIND_COUNT; kind++) {
        const struct node *map = NULL;
        if (get_map(parent, kinds[kind], &map, loader->err) < 0)
            return -1;
        for (size_t i = 0; i < map->count; i++)
            if (read_definition(loader, &map->children[i], kind, amends) < 0)
                return -1;
    }
    return 0;
}

static int read_general(struct loader *loader, const struct node *root)
{
    static const char *const fields[] = {ENTRY_KINDS, "sections", "archs", NULL};
    struct catalog *catalog = loader->catalog;
    const struct node *sections = NULL;
    if (node_check_keys(root, fields, loader->err) < 0 || get_map(root, "sections", &sections, loader->err) < 0)
        return -1;
    for (size_t i = 0; i < sections->count; i++) {
        uint32_t section = names_add(&catalog->sections, sections->children[i].key);
        *(section < catalog->titles.count ? &catalog->titles.items[section] : ARRAY_PUSH(catalog->titles)) =
            sections->children[i].text;
    }
    return read_definitions(loader, root, false);
}

static int names_architecture(struct loader *loader, const struct node *entry, const struct architecture *wanted,
                              bool *found)
{
    char *rest = NULL, *list = arena_strdup(&loader->catalog->arena, entry->key);
    for (char *name = strtok_r(list, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest)) {
        const struct architecture *named = NULL;
        if (architecture_require(name, &named, loader->err) < 0)
            return node_error(loader->err, entry, "%s", loader->err->text);
        *found |= named == wanted;
    }
    return 0;
}

/* Ancestors come first, across all the files, so that the nearest change wins. */
static int read_changes(struct loader *loader, const struct node *const *roots, size_t count,
                        const struct architecture *architecture)
{
    static const char *const fields[] = {ENTRY_KINDS, NULL};
    if (architecture && architecture->parent && read_changes(loader, roots, count, architecture->parent) < 0)
        return -1;
    for (size_t file = 0; file < count; file++) {
        const struct node *archs = NULL;
        if (get_map(roots[file], "archs", &archs, loader->err) < 0)
            return -1;
        for (size_t i = 0; i < archs->count; i++) {
            const struct node *entry = &archs->children[i];
            bool applies = false;
            if (names_architecture(loader, entry, architecture, &applies) < 0 ||
                node_check_keys(entry, fields, loader->err) < 0 ||
                (applies && read_definitions(loader, entry, true) < 0))
                return -1;
        }
    }
    return 0;
}

static int read_built_in(struct loader *loader, const char *vendor, const struct architecture *architecture)
{
    static const char common[] = "metrics/common.yaml"; /* first, since it sets the order of sections */
    struct arena *arena = &loader->catalog->arena;
    ARRAY(const struct node *) roots = {0};
    const char *folders[] = {"metrics/", arena_printf(arena, "metrics/%s/", vendor ? vendor : "")};
    int status = document_load_embedded(arena, common, ARRAY_PUSH(roots), loader->err);
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        for (const struct embedded_file *file = embedded_files; status == 0 && file->name; file++)
            if (text_starts_with(file->name, folders[i]) && !strchr(file->name + strlen(folders[i]), '/') &&
                strcmp(file->name, common) != 0)
                status = document_load_embedded(arena, file->name, ARRAY_PUSH(roots), loader->err);
    for (size_t i = 0; status == 0 && i < roots.count; i++)
        status = read_general(loader, roots.items[i]);
    if (status == 0)
        status = read_changes(loader, roots.items, roots.count, architecture);
    free(roots.items);
    return status;
}

static int read_users_file(struct loader *loader, const char *path, const struct architecture *architecture)
{
    struct text text = {0};
    const struct node *root = NULL;
    int status = file_read(path, FILE_LIMIT_BYTES, &text, loader->err);
    if (status == 0)
        status = document_parse(&loader->catalog->arena, path, text.bytes, text.length, &root, loader->err);
    free(text.bytes);
    if (status != 0 || read_general(loader, root) < 0)
        return -1;
    if (root->count == 0)
        return error_set(loader->err, "%s defines nothing", path);
    return read_changes(loader, &root, 1, architecture);
}

/* Built-in formulas may name what an architecture lacks. In a user's, a name that was never defined is a mistake. */
static int check_names(const struct catalog *catalog, const struct definition *definition,
                       const struct formula *formula, struct error *err)
{
    if (formula && formula->operation == OP_NAME && names_find(&catalog->keys, formula->name) == NAME_ABSENT)
        return node_error(err, definition->source, "%s uses '%s', which is no metric or term%s", definition->key,
                          formula->name, catalog_suggest(catalog, formula->name).text);
    for (size_t i = 0; formula && i < formula->count; i++)
        if (check_names(catalog, definition, formula->operands[i], err) < 0)
            return -1;
    return 0;
}

struct checker {
    const struct catalog *catalog;
    const struct definition *definition; /* whose words are being read */
    size_t depth, names;
    struct error *err;
};

/* Built-in words may name what an architecture lacks. */
static int check_word(void *context, const char *name)
{
    struct checker *checker = context;
    const struct definition *outer = checker->definition, *named = catalog_find(checker->catalog, name);
    if (outer->has_users_words && wording_fact(name) == FACT_COUNT &&
        names_find(&checker->catalog->keys, name) == NAME_ABSENT)
        return node_error(checker->err, outer->has_users_words, "%s uses '%s', which is no metric, term or phrase%s",
                          outer->key, name, catalog_suggest(checker->catalog, name).text);
    if (++checker->names > NAME_LIMIT || checker->depth > PHRASE_DEPTH_LIMIT)
        return node_error(checker->err, outer->source,
                          "%s contains itself, or passes the limit of %d names in phrases %d deep", outer->key,
                          NAME_LIMIT, PHRASE_DEPTH_LIMIT);
    if (!named || !named->is_phrase)
        return 0;
    checker->definition = named;
    checker->depth++;
    int status = wording_visit(named->policy.says, check_word, checker);
    checker->depth--;
    checker->definition = outer;
    return status;
}

/* Refuses names that mean nothing, and phrases that contain themselves or grow past the limit. */
static int check_words(const struct catalog *catalog, struct error *err)
{
    for (size_t i = 0; i < catalog->definitions.count; i++) {
        const struct definition *definition = &catalog->definitions.items[i];
        struct checker checker = {catalog, definition, .err = err};
        if (!definition->removed && policy_visit(&definition->policy, check_word, &checker) < 0)
            return -1;
    }
    return 0;
}

int catalog_load(struct catalog *catalog, const char *vendor, const char *arch, const char *const *files,
                 struct error *err)
{
    *catalog = (struct catalog){0};
    struct loader loader = {catalog, false, err};
    const struct architecture *architecture = architecture_find(arch);
    if (read_built_in(&loader, vendor, architecture) < 0)
        return -1;
    for (loader.is_users = true; files && *files; files++)
        if (read_users_file(&loader, *files, architecture) < 0)
            return -1;
    for (size_t i = 0; i < catalog->definitions.count; i++) {
        const struct definition *definition = &catalog->definitions.items[i];
        const struct formula *formulas[] = {definition->value, definition->peak, definition->most,
                                            definition->instances};
        for (size_t j = 0; definition->is_users && j < COUNT_OF(formulas); j++)
            if (check_names(catalog, definition, formulas[j], err) < 0)
                return -1;
    }
    return check_words(catalog, err);
}

void catalog_free(struct catalog *catalog)
{
    free(catalog->definitions.items);
    free(catalog->titles.items);
    names_free(&catalog->keys);
    names_free(&catalog->sections);
    arena_free(&catalog->arena);
}

const struct definition *catalog_find(const struct catalog *catalog, const char *key)
{
    uint32_t index = names_find(&catalog->keys, key);
    return index == NAME_ABSENT || catalog->definitions.items[index].removed ? NULL
                                                                             : &catalog->definitions.items[index];
}

const char *catalog_section_title(const struct catalog *catalog, const char *key)
{
    uint32_t section = names_find_bytes(&catalog->sections, key, strcspn(key, "."));
    return section == NAME_ABSENT ? NULL : catalog->titles.items[section];
}

bool catalog_key_within(const char *key, const char *block)
{
    size_t length = 0;
    while (block[length] && tolower((unsigned char)key[length]) == tolower((unsigned char)block[length]))
        length++;
    return !block[length] && (!key[length] || key[length] == '.' || (length && block[length - 1] == '.'));
}

struct suggestion catalog_suggest(const struct catalog *catalog, const char *word)
{
    struct names known = {0};
    for (size_t i = 0; i < catalog->definitions.count; i++) {
        const struct definition *definition = &catalog->definitions.items[i];
        if (definition->is_metric && !definition->removed) {
            names_add_bytes(&known, definition->key, strcspn(definition->key, "."));
            names_add(&known, definition->key);
        }
    }
    struct suggestion suggestion = text_suggest(word, known.items, known.count);
    names_free(&known);
    return suggestion;
}

struct gatherer {
    const struct catalog *catalog;
    struct names *keys;
};

static int add_name(void *context, const char *name)
{
    struct gatherer *gatherer = context;
    const struct definition *named = catalog_find(gatherer->catalog, name);
    if (named && named->is_phrase)
        return wording_visit(named->policy.says, add_name, gatherer);
    if (named)
        names_add(gatherer->keys, name);
    return 0;
}

void catalog_add_needs(const struct catalog *catalog, const char *block, struct names *keys)
{
    for (size_t i = 0; i < catalog->definitions.count; i++) {
        const struct definition *definition = &catalog->definitions.items[i];
        if (definition->removed || !catalog_key_within(definition->key, block))
            continue;
        if (definition->value)
            names_add(keys, definition->key);
        policy_visit(&definition->policy, add_name, &(struct gatherer){catalog, keys});
    }
}
