#include "query/module_names.h"

#include <string.h>

#include "attribute/host_kinds.h"
#include "base/hash.h"
#include "base/text.h"

/* A list is a module with numbered children, its members. A recording lacks their classes, so repeats are told by a
 * trait that they share: two or more have a part of the same name, or all have the same set of operators of their own.
 */
struct member {
    uint32_t list;
    uint64_t operators; /* the sum of their hashes */
    bool is_repeat;
};

struct part {
    uint32_t member, trait;
};

struct lists {
    struct names list_paths, member_paths, traits_of_members, traits_of_lists;
    ARRAY(uint32_t) member_counts; /* by list */
    ARRAY(struct member) members;
    ARRAY(struct part) parts;
    ARRAY(uint32_t) trait_counts; /* by traits_of_lists: the members that have it */
};

static bool is_number(const char *part, const char *end)
{
    return part < end && part + strspn(part, "0123456789") == end;
}

static uint32_t add_pair(struct names *pairs, uint64_t first, uint64_t second)
{
    const uint64_t pair[] = {first, second};
    return names_add_bytes(pairs, pair, sizeof pair);
}

static bool is_new_to_member(struct lists *all, uint32_t member, uint64_t hash)
{
    size_t count = all->traits_of_members.count;
    return add_pair(&all->traits_of_members, member, hash) == count;
}

static uint32_t count_trait(struct lists *all, uint32_t list, uint64_t trait)
{
    uint32_t index = add_pair(&all->traits_of_lists, list, trait);
    if (index == all->trait_counts.count)
        *ARRAY_PUSH(all->trait_counts) = 0;
    all->trait_counts.items[index]++;
    return index;
}

static uint32_t add_member(struct lists *all, const char *path, const char *number, const char *end)
{
    uint32_t member = names_add_bytes(&all->member_paths, path, (size_t)(end - path));
    if (member < all->members.count)
        return member;
    uint32_t list = names_add_bytes(&all->list_paths, path, (size_t)(number - path));
    if (list == all->member_counts.count)
        *ARRAY_PUSH(all->member_counts) = 0;
    all->member_counts.items[list]++;
    *ARRAY_PUSH(all->members) = (struct member){.list = list};
    return member;
}

/* Only forward operators count, since a first layer needs fewer gradients than the rest. */
static void note_caller(struct lists *all, const char *path, const char *forward_operator)
{
    for (const char *part = path, *end = path; *end; part = end + 1) {
        end = strchrnul(part, '/');
        if (!is_number(part, end))
            continue;
        uint32_t member = add_member(all, path, part, end);
        const char *trait = *end ? end : forward_operator; /* a part keeps its slash, to differ from an operator */
        uint64_t hash = hash_bytes(trait, *end ? 1 + strcspn(end + 1, "/") : strlen(trait));
        if (!*trait || !is_new_to_member(all, member, hash))
            continue;
        if (*end)
            *ARRAY_PUSH(all->parts) = (struct part){member, count_trait(all, all->members.items[member].list, hash)};
        else
            all->members.items[member].operators += hash;
    }
}

static void mark_repeats(struct lists *all)
{
    for (size_t i = 0; i < all->members.count; i++)
        if (all->members.items[i].operators)
            count_trait(all, all->members.items[i].list, all->members.items[i].operators);
    for (size_t i = 0; i < all->members.count; i++) {
        struct member *member = &all->members.items[i];
        uint32_t count = all->member_counts.items[member->list];
        member->is_repeat =
            count > 1 && member->operators &&
            all->trait_counts.items[add_pair(&all->traits_of_lists, member->list, member->operators)] == count;
    }
    for (size_t i = 0; i < all->parts.count; i++)
        all->members.items[all->parts.items[i].member].is_repeat |=
            all->trait_counts.items[all->parts.items[i].trait] > 1;
}

static bool is_repeat(const struct lists *all, const char *path, const char *end)
{
    uint32_t member = names_find_bytes(&all->member_paths, path, (size_t)(end - path));
    return member < all->members.count && all->members.items[member].is_repeat;
}

/* PyTorch's profiler numbers the modules of a class, as in Block_3. A path of attributes has layers/3, and
 * attributes such as ln_1 and ln_2, which stay apart. */
static uint32_t add_folded(struct names *names, const struct lists *all, const char *path)
{
    struct text folded = {0};
    for (const char *part = path, *end = path; *end; part = end + 1) {
        const char *digits = end = strchrnul(part, '/');
        while (digits > part && digits[-1] >= '0' && digits[-1] <= '9')
            digits--;
        bool has_number = digits < end && digits > part + 1 && digits[-1] == '_' && !(*part >= 'a' && *part <= 'z');
        text_append(&folded, "/", part > path);
        if (is_number(part, end) && is_repeat(all, path, end))
            text_append(&folded, "*", 1);
        else
            text_append(&folded, part, (size_t)((has_number ? digits - 1 : end) - part));
    }
    uint32_t name = names_add(names, text_string(&folded));
    free(folded.bytes);
    return name;
}

/* A training step's loss and optimizer are in no nn.Module, but are parts of the step all the same. By location, this
 * gives the outermost function of PyTorch's functional layers or optimizers in its stack, or NULL. The user's own
 * code inside those, such as an optimizer's closure, is not theirs. */
static const char **find_functions(const struct recording *recording)
{
    const char **found = memory_alloc(recording->locations.count, sizeof *found);
    for (size_t i = 0; i < recording->locations.count; i++) {
        const struct location *location = &recording->locations.items[i];
        const char *path = location->file != UNKNOWN ? recording->source_files.items[location->file].path : "";
        if (location->caller != UNKNOWN && found[location->caller])
            found[i] = host_path_is_users(path) ? NULL : found[location->caller];
        else if (host_path_has_optimizers(path))
            found[i] = "optimizer";
        else if (host_path_has_functional_layers(path))
            found[i] = location->function;
    }
    return found;
}

static uint32_t add_function(struct names *names, const char *function)
{
    char *text = memory_printf("(%s)", function);
    uint32_t name = names_add(names, text);
    free(text);
    return name;
}

void module_names_fold(const struct recording *recording, struct names *names, uint32_t *name_of)
{
    const char *const *labels = recording->labels.items;
    struct lists all = {0};
    for (uint32_t i = 0; i < recording->callers.count; i++) {
        const struct caller *caller = recording_caller(recording, i);
        note_caller(&all, labels[caller->module], caller->flags & CALLER_BACKWARD ? "" : labels[caller->operator_name]);
    }
    mark_repeats(&all);
    const char **functions = find_functions(recording);
    for (uint32_t i = 0; i < recording->callers.count; i++) {
        const struct caller *caller = recording_caller(recording, i);
        const char *path = labels[caller->module];
        const char *function = !*path && caller->stack != UNKNOWN ? functions[caller->stack] : NULL;
        name_of[i] = function ? add_function(names, function) : add_folded(names, &all, path);
    }
    free(functions);
    names_free(&all.list_paths);
    names_free(&all.member_paths);
    names_free(&all.traits_of_members);
    names_free(&all.traits_of_lists);
    free(all.member_counts.items);
    free(all.parts.items);
    free(all.members.items);
    free(all.trait_counts.items);
}
