#include "attribute/host_kinds.h"

#include <pthread.h>
#include <string.h>

#include "base/text.h"

static struct arena arena;
static const struct node *root;

/* The file is built in, so only a developer can break it, and the tests then fail. */
static void read_table(void)
{
    (void)document_load_embedded(&arena, "host.yaml", &root, &(struct error){0});
}

const struct node *host_table(const char *section)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_table);
    return node_get(root, section);
}

static bool holds_any(const char *name, const struct node *words)
{
    for (size_t i = 0; words && i < words->count; i++)
        if (strstr(name, words->children[i].text))
            return true;
    return false;
}

static enum host_call_kind kind_in(const char *section, const char *name)
{
    static const char *const kinds[] = {"launch", "copy", "sync", "allocation", "compile", "input"};
    for (enum host_call_kind kind = 0; kind < COUNT_OF(kinds); kind++)
        if (holds_any(name, node_get(host_table(section), kinds[kind])))
            return kind;
    return HOST_KIND_COUNT;
}

enum host_call_kind host_kind_of_call(const char *name)
{
    return kind_in("calls", name);
}

enum host_call_kind host_kind_of_scope(const char *name)
{
    return kind_in("scopes", name);
}

static bool starts_with_any(const char *name, const char *section, const char *list)
{
    const struct node *starts = node_get(host_table(section), list);
    for (size_t i = 0; i < starts->count; i++)
        if (text_starts_with(name, starts->children[i].text))
            return true;
    return false;
}

bool host_path_is_users(const char *path)
{
    return *path && !starts_with_any(path, "libraries", "at_start") &&
           !holds_any(path, node_get(host_table("libraries"), "anywhere"));
}

bool host_binary_is_users(const char *path)
{
    return host_path_is_users(path) && !starts_with_any(path, "binaries", "folders") &&
           !starts_with_any(basename(path), "binaries", "names");
}

bool host_symbol_is_users(const char *symbol)
{
    return !starts_with_any(symbol, "binaries", "symbols");
}

bool host_path_has_optimizers(const char *path)
{
    return holds_any(path, node_get(host_table("outside_modules"), "optimizers"));
}

bool host_path_has_functional_layers(const char *path)
{
    return holds_any(path, node_get(host_table("outside_modules"), "functions"));
}
