#include "isa/classes.h"

#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <pthread.h>

#include "isa/matrix.h"

static const char *const vendor_keys[] = {[ISA_AMD] = "amd", [ISA_NVIDIA] = "nvidia"};

static struct arena table_arena;
static const struct node *table_root;

static void read_table(void)
{
    (void)document_load_embedded(&table_arena, "isa/classes.yaml", &table_root, &(struct error){0});
}

static const struct node *table(const char *key)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_table);
    return node_get(table_root, key);
}

uint64_t class_find(const char *name)
{
    const struct node *classes = table("classes"), *found = node_get(classes, name);
    return found ? (uint64_t)1 << (found - classes->children) : 0;
}

static uint64_t classes_named(const struct node *list)
{
    uint64_t bits = 0;
    for (size_t i = 0; list && i < list->count; i++)
        bits |= class_find(list->children[i].text);
    return bits;
}

/* Most patterns begin with a letter, and most texts with another. */
static bool matches(const char *pattern, const char *text)
{
    return (*pattern == *text || !isalpha((unsigned char)*pattern)) && fnmatch(pattern, text, 0) == 0;
}

bool classes_match(const struct node *patterns, const char *text)
{
    for (size_t i = 0; patterns && i < patterns->count; i++)
        if (matches(patterns->children[i].text, text))
            return true;
    return false;
}

static const struct node *first_whose_key_matches(const struct node *map, const char *text)
{
    for (size_t i = 0; i < map->count; i++)
        if (matches(map->children[i].key, text))
            return &map->children[i];
    return NULL;
}

const struct node *classes_wait_counters(const char *arch)
{
    return first_whose_key_matches(table("wait_counters"), arch);
}

static unsigned amount_for(const char *key, enum isa_vendor vendor, const char *mnemonic)
{
    const struct node *found = first_whose_key_matches(node_get(table(key), vendor_keys[vendor]), mnemonic);
    return found ? (unsigned)strtoul(found->text, NULL, 10) : 0;
}

/* What follows from a mnemonic alone. */
struct meaning {
    uint64_t classes;
    unsigned bytes, operations;
};

struct classifier {
    struct routine *routine;
    struct matrix_finder matrices;
    struct names mnemonics;
    ARRAY(struct meaning) meanings;
    struct arena arena;
};

static struct meaning meaning_of(struct classifier *classifier, const char *mnemonic)
{
    uint32_t index = names_add(&classifier->mnemonics, mnemonic);
    if (index < classifier->meanings.count)
        return classifier->meanings.items[index];
    enum isa_vendor vendor = classifier->routine->vendor;
    const char *opcode = arena_strndup(&classifier->arena, mnemonic, strcspn(mnemonic, "."));
    const struct node *classes = table("classes");
    struct meaning meaning = {0, amount_for("bytes", vendor, mnemonic), amount_for("operations", vendor, opcode)};
    for (size_t i = 0; i < classes->count; i++) {
        const struct node *patterns = node_get(&classes->children[i], vendor_keys[vendor]);
        meaning.classes |= (uint64_t)(classes_match(patterns, mnemonic) || classes_match(patterns, opcode)) << i;
    }
    return *ARRAY_PUSH(classifier->meanings) = meaning;
}

static void describe_matrix(struct classifier *classifier, struct isa_operation *operation)
{
    struct isa_instruction instruction = {
        .text = operation->text, .mnemonic = operation->mnemonic, .operands = operation->text};
    struct isa_matrix_use use =
        matrix_describe(&classifier->matrices, classifier->routine->vendor, &instruction, &classifier->arena);
    const char *type_of_a = arena_strndup(&classifier->arena, use.inputs, strcspn(use.inputs, " "));
    const struct node *classes = table("classes");
    for (size_t i = 0; i < classes->count; i++)
        operation->classes |= (uint64_t)classes_match(node_get(&classes->children[i], "inputs"), type_of_a) << i;
    /* Each of a warpgroup's four warps issues the instruction. */
    operation->operations =
        use.flops == ISA_ABSENT ? NAN : (double)use.flops / (strcmp(use.scope, "warpgroup") ? 1 : 4);
}

static bool has_constant(const struct isa_operation *operation, const struct node *constants)
{
    uint32_t constant = 0;
    for (size_t i = 0; constants && i < constants->count && sass_constant(operation->word, &constant); i++)
        if (strtoul(constants->children[i].text, NULL, 0) == constant)
            return true;
    return false;
}

/* A sequence of instructions, such as a division's, is taken to extend over its whole source line, or else its whole
 * subroutine. */
static const void *stretch_of(const struct routine *routine, const struct isa_operation *operation)
{
    if (operation->source || !operation->subroutine)
        return operation->source;
    return &routine->operations[operation->subroutine];
}

static void widen_to_sequence(struct routine *routine, const struct node *sequence, uint64_t bit)
{
    uint64_t takes = classes_named(node_get(sequence, "takes"));
    size_t length = strtoul(node_text(sequence, "length", "0"), NULL, 10), end = 0;
    struct names stretches = {0};
    for (size_t i = 0; i < routine->count; i++) {
        const void *stretch = stretch_of(routine, &routine->operations[i]);
        if (stretch && routine->operations[i].classes & bit)
            names_add_bytes(&stretches, &stretch, sizeof stretch);
    }
    for (size_t i = 0; i < routine->count; i++) {
        struct isa_operation *operation = &routine->operations[i];
        const void *stretch = stretch_of(routine, operation);
        if (!stretch && operation->classes & bit)
            end = i + length;
        bool is_inside = stretch ? names_find_bytes(&stretches, &stretch, sizeof stretch) != NAME_ABSENT : i < end;
        if (is_inside && operation->classes & takes)
            operation->classes |= bit;
    }
    names_free(&stretches);
}

static void derive_class(struct routine *routine, const struct node *class, uint64_t bit)
{
    uint64_t of = classes_named(node_get(class, "of")), unless = classes_named(node_get(class, "unless"));
    const struct node *constants = node_get(class, "constants"), *sequence = node_get(class, "sequence");
    for (size_t i = 0; (of || constants) && i < routine->count; i++)
        if (routine->operations[i].classes & of || has_constant(&routine->operations[i], constants))
            routine->operations[i].classes |= bit;
    if (sequence)
        widen_to_sequence(routine, sequence, bit);
    for (size_t i = 0; unless && i < routine->count; i++)
        if (routine->operations[i].classes & unless)
            routine->operations[i].classes &= ~bit;
}

int classes_assign(struct routine *routine, struct error *err)
{
    struct classifier classifier = {.routine = routine};
    if (routine->vendor == ISA_AMD && matrix_finder_start(routine->arch, &classifier.matrices, err) < 0)
        return -1;
    const uint64_t matrix = class_find("matrix"), move = class_find("any") | class_find("move");
    const uint64_t arithmetic = class_find("f16") | class_find("f32") | class_find("f64");
    const uint64_t memory = class_find("device_memory") | class_find("shared") | class_find("constant");
    const uint64_t unconditional = class_find("unconditional");
    const unsigned capability = sass_capability(routine->arch);
    for (size_t i = 0; i < routine->count; i++) {
        struct isa_operation *operation = &routine->operations[i];
        bool is_idle = routine->vendor == ISA_NVIDIA && sass_computes_nothing(operation->word, capability);
        operation->classes = is_idle ? move : meaning_of(&classifier, operation->mnemonic).classes;
        operation->classes |= sass_is_predicated(operation->word) ? 0 : unconditional;
        if (operation->classes & matrix)
            describe_matrix(&classifier, operation);
    }
    const struct node *classes = table("classes");
    for (size_t i = 0; i < classes->count; i++)
        derive_class(routine, &classes->children[i], (uint64_t)1 << i);
    for (size_t i = 0; i < routine->count; i++) {
        struct isa_operation *operation = &routine->operations[i];
        struct meaning meaning = operation->classes & (memory | arithmetic)
                                     ? meaning_of(&classifier, operation->mnemonic)
                                     : (struct meaning){0};
        operation->bytes = operation->classes & memory ? meaning.bytes : 0;
        if (operation->classes & arithmetic)
            operation->operations = routine->wave_size > 0 ? meaning.operations * (double)routine->wave_size : NAN;
    }
    matrix_finder_free(&classifier.matrices);
    names_free(&classifier.mnemonics);
    free(classifier.meanings.items);
    arena_free(&classifier.arena);
    return 0;
}
