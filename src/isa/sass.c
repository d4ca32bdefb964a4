/* NVIDIA does not document the encoding. Every field here is checked against nvdisasm by the tests. */
#include "isa/sass.h"

#include <pthread.h>
#include <stdio.h>

#include "base/document.h"
#include "base/text.h"

enum {
    OP_HFMA2 = 0x031,
    OP_HFMA2_MMA = 0x035,
    OP_FIRST_NOT_ARITHMETIC = 0x080,
    OP_DEPBAR = 0x11a,
    OP_CALL = 0x144,
    OP_BRA = 0x147,
    OP_BRX = 0x149,
    OP_EXIT = 0x14d,
    OP_RET = 0x150,
    OP_FIRST_GMMA = 0x1f0,
    ALWAYS = 7, /* the predicate PT, not negated */
    NO_SCOREBOARD = 7,
};

struct generation {
    unsigned capability;
    const char *names[SASS_OPCODES];
};

static struct {
    struct arena arena;
    const struct node *fields;
    struct generation *generations;
    size_t generation_count;
} table;

static void read_table(void)
{
    const struct node *root = NULL;
    if (document_load_embedded(&table.arena, "isa/sass.yaml", &root, &(struct error){0}) < 0)
        return;
    const struct node *opcodes = node_get(root, "opcodes");
    table.fields = node_get(root, "fields");
    table.generation_count = opcodes->count;
    table.generations = arena_alloc(&table.arena, opcodes->count, sizeof *table.generations);
    for (size_t i = 0; i < opcodes->count; i++) {
        const struct node *entries = &opcodes->children[i];
        struct generation *generation = &table.generations[i];
        if (i)
            *generation = generation[-1];
        generation->capability = (unsigned)strtoul(entries->key, NULL, 10);
        for (size_t j = 0; j < entries->count; j++)
            generation->names[strtoul(entries->children[j].key, NULL, 0) % SASS_OPCODES] = entries->children[j].text;
    }
}

unsigned sass_capability(const char *arch)
{
    return text_starts_with(arch, "sm_") ? (unsigned)strtoul(arch + strlen("sm_"), NULL, 10) : 0;
}

static const char *field_value(const char *name, struct sass_word word)
{
    const struct node *field = node_get(table.fields, name), *bits = node_get(field, "bits");
    const struct node *values = node_get(field, "values");
    size_t index = 0;
    for (size_t i = 0; i < bits->count; i++)
        index |= sass_bits(word, (unsigned)strtoul(bits->children[i].text, NULL, 10), 1) << i;
    return index < values->count ? values->children[index].text : "";
}

struct sass_name sass_name(struct sass_word word, unsigned capability)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_table);
    const char *pattern = NULL;
    for (size_t i = 0; i < table.generation_count && table.generations[i].capability <= capability; i++)
        pattern = table.generations[i].names[sass_opcode(word)];
    struct sass_name name = {""};
    if (!pattern) {
        snprintf(name.text, sizeof name.text, "opcode_%03x", sass_opcode(word));
        return name;
    }
    /* The pieces between braces alternate: plain text, then a field. */
    for (bool is_field = false; *pattern; is_field = !is_field) {
        struct sass_name piece;
        size_t length = strcspn(pattern, "{}"), used = strlen(name.text);
        *stpncpy(piece.text, pattern, length) = '\0';
        *stpncpy(name.text + used, is_field ? field_value(piece.text, word) : piece.text, sizeof name.text - used - 1) =
            '\0';
        pattern += length + (pattern[length] != '\0');
    }
    return name;
}

bool sass_computes_nothing(struct sass_word word, unsigned capability)
{
    unsigned opcode = sass_opcode(word);
    if (opcode >= OP_FIRST_GMMA)
        return sass_bits(word, 16, 8) == SASS_ZERO_REGISTER;
    bool is_half_fma = opcode == OP_HFMA2 || (opcode == OP_HFMA2_MMA && capability < 100);
    return is_half_fma && sass_bits(word, 24, 8) == SASS_ZERO_REGISTER;
}

bool sass_constant(struct sass_word word, uint32_t *constant)
{
    uint64_t form = sass_bits(word, 9, 3);
    *constant = (uint32_t)sass_bits(word, 32, 32);
    return sass_opcode(word) < OP_FIRST_NOT_ARITHMETIC && (form == 2 || form == 4);
}

bool sass_is_call(struct sass_word word)
{
    return sass_opcode(word) == OP_CALL;
}

int64_t sass_target(struct sass_word word, unsigned capability, int64_t offset)
{
    enum { CONSTANT_TARGET = 4, DISTANCE_BITS = 48 };
    if (sass_opcode(word) != OP_BRA && !(sass_is_call(word) && sass_bits(word, 9, 3) == CONSTANT_TARGET))
        return -1;
    int64_t distance = (int64_t)sass_bits(word, 34, DISTANCE_BITS);
    distance -= distance >> (DISTANCE_BITS - 1) << DISTANCE_BITS;
    /* Hopper put eight more bits below those. The unit is 4 bytes. */
    if (capability >= 90)
        distance = distance * 256 + (int64_t)sass_bits(word, 16, 8);
    int64_t target = offset + SASS_BYTES + 4 * distance;
    return target < 0 ? -1 : target;
}

bool sass_is_predicated(struct sass_word word)
{
    return sass_opcode(word) && sass_bits(word, 12, 4) != ALWAYS;
}

bool sass_falls_through(struct sass_word word)
{
    unsigned opcode = sass_opcode(word);
    bool leaves = opcode == OP_BRA || opcode == OP_BRX || opcode == OP_EXIT || opcode == OP_RET;
    /* A branch can also depend on a uniform predicate, or on whether the warp has diverged. */
    bool has_condition = sass_is_predicated(word) || sass_bits(word, 87, 4) != ALWAYS ||
                         (opcode == OP_BRA && (sass_bits(word, 33, 1) || sass_bits(word, 91, 1)));
    return !leaves || has_condition;
}

unsigned sass_scoreboards_raised(struct sass_word word)
{
    return (1U << sass_bits(word, 110, 3) | 1U << sass_bits(word, 113, 3)) & ~(1U << NO_SCOREBOARD);
}

unsigned sass_scoreboards_awaited(struct sass_word word)
{
    return (unsigned)(sass_bits(word, 116, 6) | (sass_opcode(word) == OP_DEPBAR ? sass_bits(word, 32, 6) : 0));
}

bool sass_partial_wait(struct sass_word word, unsigned *scoreboard, unsigned *left)
{
    *scoreboard = (unsigned)sass_bits(word, 44, 3);
    *left = (unsigned)sass_bits(word, 38, 6);
    return sass_opcode(word) == OP_DEPBAR && sass_bits(word, 47, 1) && *scoreboard < 6;
}
