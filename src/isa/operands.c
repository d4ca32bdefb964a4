#include "isa/operands.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

static bool is_word_letter(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

/* A number, or a sum of numbers as inline assembly makes them: v[8+3]. */
static bool read_index(const char **at, long *index)
{
    *index = 0;
    do {
        *at += strspn(*at, " +");
        char *end = NULL;
        long term = isdigit((unsigned char)**at) ? strtol(*at, &end, (*at)[1] == 'x' ? 16 : 10) : FIRST_AGPR;
        if (term >= FIRST_AGPR || (*index += term) >= FIRST_AGPR)
            return false;
        *at = end + strspn(end, " ");
    } while (**at == '+');
    return true;
}

/* Reads v7, v[4:7], a0 or acc[0:3] where a word starts. In a list such as [v0,v1] each register widens the operand. */
static bool read_register(const char *at, struct operand *operand)
{
    size_t prefix = strncasecmp(at, "acc", 3) == 0 ? 3 : strchr("avAV", *at) != NULL;
    long base = tolower((unsigned char)*at) == 'a' ? FIRST_AGPR : 0, first = 0, last = 0;
    at += prefix;
    if (prefix && *at == '[') {
        at++;
        if (!read_index(&at, &first))
            return false;
        last = first;
        if (*at == ':' && (at++, !read_index(&at, &last)))
            return false;
        if (*at != ']' || last < first)
            return false;
    } else if (prefix && isdigit((unsigned char)*at) && !is_word_letter(at[strspn(at, "0123456789")])) {
        if ((first = last = strtol(at, NULL, 10)) >= FIRST_AGPR)
            return false;
    } else {
        return true;
    }
    if (!operand->count || base + first != operand->first + operand->count)
        *operand = (struct operand){.first = (uint16_t)(base + first)};
    operand->count += (uint16_t)(last - first + 1);
    return true;
}

static bool has_word(const char *text, const char *word)
{
    for (const char *at = text; (at = strstr(at, word)); at++)
        if ((at == text || !is_word_letter(at[-1])) && !is_word_letter(at[strlen(word)]))
            return true;
    return false;
}

static bool mentions(const char *mnemonic, const char *const *parts)
{
    while (*parts && !strstr(mnemonic, *parts))
        parts++;
    return *parts != NULL;
}

static void assign_memory_roles(const struct isa_instruction *instruction, struct operand *first)
{
    static const char *const results[] = {"_load",   "_read",   "_rtn",    "permute", "_swizzle",       "_consume",
                                          "_append", "_sample", "_gather", "_get_",   "_ordered_count", NULL};
    const char *mnemonic = instruction->mnemonic, *operands = instruction->operands;
    bool goes_to_lds = strstr(mnemonic, "_load_lds") || has_word(operands, "lds");
    bool returns_old = strstr(mnemonic, "_atomic") &&
                       (has_word(operands, "glc") || has_word(operands, "sc0") || strstr(operands, "RETURN"));
    first->is_written = returns_old || (mentions(mnemonic, results) && !goes_to_lds);
    first->is_read = !first->is_written || (returns_old && text_starts_with(mnemonic, "buffer_"));
}

static void assign_roles(const struct isa_instruction *instruction, struct operands *out)
{
    static const char *const accumulating[] = {"mac_", "v_dot2c", "v_dot4c", "v_dot8c", "swap_", NULL};
    const char *mnemonic = instruction->mnemonic;
    for (size_t i = 0; i < out->count; i++)
        out->items[i].is_read = true;
    if (instruction->kind == CLASS_MEMORY || instruction->kind == CLASS_SHARED) {
        assign_memory_roles(instruction, &out->items[0]);
    } else if (instruction->kind == CLASS_VECTOR || instruction->kind == CLASS_MATRIX) {
        out->items[0].is_written = true;
        out->items[0].is_read = mentions(mnemonic, accumulating);
        out->items[1].is_written = strstr(mnemonic, "swap_") != NULL;
        out->writes_exec = text_starts_with(mnemonic, "v_cmpx") || text_starts_with(instruction->operands, "exec");
    }
}

bool operands_decode(const struct isa_instruction *instruction, struct operands *out)
{
    *out = (struct operands){0};
    if (instruction->kind == CLASS_SCALAR || instruction->kind == CLASS_BRANCH || instruction->kind == CLASS_WAIT ||
        instruction->kind == CLASS_UNDECODED)
        return true;
    out->count = 1;
    long depth = 0;
    size_t second_result = 0; /* of "v_dual_x ... :: v_dual_y ..." */
    for (const char *at = instruction->operands; *at; at++) {
        depth += (*at == '[' || *at == '(') - (*at == ']' || *at == ')');
        if (*at == ',' && depth == 0 && out->count < OPERAND_LIMIT)
            out->count++;
        else if (at[0] == ':' && at[1] == ':' && out->count < OPERAND_LIMIT)
            second_result = out->count++;
        else if ((at == instruction->operands || !is_word_letter(at[-1])) &&
                 !read_register(at, &out->items[out->count - 1]))
            return false;
    }
    assign_roles(instruction, out);
    if (second_result) {
        out->items[second_result].is_written = true;
        out->items[second_result].is_read = strstr(instruction->operands, "mac_") != NULL;
    }
    return true;
}

unsigned operands_modifier(const struct isa_instruction *instruction, const char *name)
{
    const char *at = strcasestr(instruction->operands, name);
    return at && at[strlen(name)] == ':' ? (unsigned)strtoul(at + strlen(name) + 1, NULL, 0) : 0;
}

bool operands_falls_through(const struct isa_instruction *instruction)
{
    static const char *const endings[] = {"s_branch", "s_endpgm", "s_setpc_", "s_set_pc_", NULL};
    return instruction->kind != CLASS_BRANCH || !mentions(instruction->mnemonic, endings);
}

bool operands_is_direct_branch(const struct isa_instruction *instruction)
{
    return strcmp(instruction->mnemonic, "s_branch") == 0 || text_starts_with(instruction->mnemonic, "s_cbranch_");
}
