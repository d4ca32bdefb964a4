#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "isa/facts.h"
#include "isa/listing.h"
#include "isa/metadata.h"
#include "isa/operands.h"

#define BLANKS " \t\r\f\v"

struct parser {
    struct listing *listing;
    struct arena *arena;
    struct mnemonics mnemonics;
    int64_t line;
    bool in_code, in_comment, in_metadata;
    struct text metadata;
    const char *described;           /* the kernel whose descriptor is being read */
    ARRAY(int64_t) target_addresses; /* by instruction, where the line gives an encoding */
};

static char *trim(char *text)
{
    text += strspn(text, BLANKS);
    for (size_t length = strlen(text); length && strchr(BLANKS, text[length - 1]);)
        text[--length] = '\0';
    return text;
}

static bool is_one_of(const char *word, const char *const *words)
{
    while (*words && strcasecmp(word, *words) != 0)
        words++;
    return *words != NULL;
}

/* Blanks out the comments, and returns the one that runs to the end of the line, or "". */
static const char *cut_comments(struct parser *parser, char *line)
{
    for (bool quoted = false; *line; line++) {
        if (parser->in_comment ? text_starts_with(line, "*/") : !quoted && line[0] == '/' && line[1] == '*') {
            parser->in_comment = !parser->in_comment;
            *line++ = ' ';
            *line = ' ';
        } else if (parser->in_comment) {
            *line = ' ';
        } else if (!quoted && (*line == ';' || (line[0] == '/' && line[1] == '/'))) {
            *line = '\0';
            return line + 1;
        }
        quoted ^= *line == '"';
    }
    return "";
}

/* The first argument of a directive, without quotes. */
static const char *first_argument(struct parser *parser, const char *arguments)
{
    bool quoted = *arguments == '"';
    return arena_strndup(parser->arena, arguments + quoted, strcspn(arguments + quoted, quoted ? "\"" : "," BLANKS));
}

static void start_section(struct parser *parser, const char *name)
{
    *ARRAY_PUSH(parser->listing->sections) = (struct listing_section){name, parser->listing->instructions.count};
}

static void add_label(struct parser *parser, const char *name, size_t length)
{
    if (parser->in_code)
        *ARRAY_PUSH(parser->listing->labels) =
            (struct listing_label){arena_strndup(parser->arena, name, length), parser->listing->instructions.count};
}

/* llvm-objdump's comment is "// ADDRESS: WORD...". A branch holds its distance in the low half of its word. */
static void read_encoding(struct parser *parser, const char *comment, struct isa_instruction *instruction)
{
    char *end = NULL;
    uint64_t address = strtoull(comment + (*comment == '/'), &end, 16);
    int64_t *target = ARRAY_PUSH(parser->target_addresses);
    *target = ISA_ABSENT;
    if (*comment != '/' || end - comment < 10 || *end != ':' || address > INT64_MAX / 2)
        return;
    instruction->offset = (int64_t)address;
    *target = instruction->offset + 4 + 4 * (int64_t)(int16_t)strtoull(end + 1, NULL, 16);
}

static void add_instruction(struct parser *parser, char *word, const char *operands, const char *comment)
{
    struct listing *listing = parser->listing;
    for (char *letter = word; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    struct mnemonic mnemonic = mnemonics_get(&parser->mnemonics, parser->arena, word, strlen(word));
    bool is_heading = mnemonic.kind == CLASS_UNDECODED && !listing->instructions.count && !listing->labels.count;
    if (is_heading || !parser->in_code)
        return;
    const char *text = arena_printf(parser->arena, "%s%s%s", word, *operands ? " " : "", operands);
    const struct listing_label *label =
        listing->labels.count ? &listing->labels.items[listing->labels.count - 1] : NULL;
    struct isa_instruction instruction = {
        .text = text,
        .mnemonic = mnemonic.text,
        .operands = text + strlen(text) - strlen(operands),
        .label = label && label->index == listing->instructions.count ? label->name : NULL,
        .line = parser->line,
        .offset = ISA_ABSENT,
        .target = ISA_ABSENT,
        .kind = mnemonic.kind,
    };
    read_encoding(parser, comment, &instruction);
    *ARRAY_PUSH(listing->instructions) = instruction;
}

static void read_directive(struct parser *parser, char *name, const char *arguments, const char *comment)
{
    static const char *const raw_words[] = {".long", ".word", ".int", ".quad", ".byte", ".4byte", NULL};
    static const char *const data_sections[] = {".data", ".rodata", ".bss", NULL};
    static const char *const expansions[] = {".macro",   ".rept",   ".irp",     ".irpc",
                                             ".include", "#define", "#include", NULL};
    struct listing *listing = parser->listing;
    int64_t value = 0;
    if (is_one_of(name, expansions) || text_starts_with(name + 1, "if")) {
        if (!listing->unexpanded)
            listing->unexpanded = arena_printf(parser->arena, "line %" PRId64 " has %.20s", parser->line, name);
    } else if (is_one_of(name, raw_words)) {
        add_instruction(parser, name, arguments, comment);
    } else if (strcmp(name, ".text") == 0 || is_one_of(name, data_sections)) {
        parser->in_code = strcmp(name, ".text") == 0;
    } else if (strcmp(name, ".section") == 0) {
        parser->in_code = text_starts_with(arguments + (*arguments == '"'), ".text") || strstr(arguments, "\"ax");
    } else if (strcmp(name, ".type") == 0 && strstr(arguments, "function")) {
        names_add(&listing->declared, first_argument(parser, arguments));
    } else if (strcmp(name, ".amdgcn_target") == 0) {
        listing->arch = metadata_processor(parser->arena, arguments);
        listing->xnack = strstr(arguments, ":xnack+") ? XNACK_ON : strstr(arguments, ":xnack-") ? XNACK_OFF : XNACK_ANY;
    } else if (strcmp(name, ".amdgpu_metadata") == 0) {
        parser->in_metadata = true;
        parser->metadata.length = 0;
        /* So that the YAML's errors give the listing's lines. */
        for (int64_t line = 0; !listing->metadata && line < parser->line; line++)
            text_append(&parser->metadata, "\n", 1);
    } else if (strcmp(name, ".amdhsa_code_object_version") == 0) {
        text_to_integer(arguments, &listing->code_object_version);
    } else if (strcmp(name, ".amdhsa_kernel") == 0) {
        parser->described = first_argument(parser, arguments);
        names_add(&listing->declared, parser->described);
        *ARRAY_PUSH(listing->settings) = (struct listing_setting){parser->described, "kernel", 1};
    } else if (parser->described && text_starts_with(name, ".amdhsa_") && text_to_integer(arguments, &value) &&
               value >= 0 && value <= UINT32_MAX) {
        *ARRAY_PUSH(listing->settings) =
            (struct listing_setting){parser->described, arena_strdup(parser->arena, name + strlen(".amdhsa_")), value};
    }
}

/* "Disassembly of section .text:" and "0000000000001600 <name>:". */
static bool read_objdump_heading(struct parser *parser, const char *line)
{
    static const char section[] = "Disassembly of section ";
    const char *name = line + strspn(line, "0123456789abcdef");
    if (text_starts_with(line, section) && text_ends_with(line, ":"))
        start_section(parser, arena_strndup(parser->arena, line + strlen(section), strlen(line) - sizeof section));
    else if (name > line && text_starts_with(name, " <") && text_ends_with(name, ">:"))
        add_label(parser, name + 2, strlen(name) - 4);
    else
        return strstr(line, "file format elf") || strcmp(line, "...") == 0;
    return true;
}

static void read_statement(struct parser *parser, char *line)
{
    const char *comment = cut_comments(parser, line);
    line = trim(line);
    if (read_objdump_heading(parser, line))
        return;
    for (size_t length = 0; line[length = strcspn(line, ":[," BLANKS)] == ':' && *line != '#';
         line += length + 1 + strspn(line + length + 1, BLANKS)) {
        bool quoted = length >= 2 && *line == '"';
        add_label(parser, line + quoted, length - 2 * (size_t)quoted);
    }
    char *rest = line + strcspn(line, BLANKS);
    if (*rest)
        *rest++ = '\0';
    rest = trim(rest);
    if (*line == '.' || *line == '#')
        read_directive(parser, line, rest, comment);
    else if (*line && *rest != '=' && !strchr(line, '='))
        add_instruction(parser, line, rest, comment);
}

static int read_line(struct parser *parser, char *line, struct error *err)
{
    if (!parser->in_metadata) {
        read_statement(parser, line);
        return 0;
    }
    if (!strstr(line, ".end_amdgpu_metadata")) {
        text_printf(&parser->metadata, "%s\n", line);
        return 0;
    }
    parser->in_metadata = false;
    return document_parse(parser->arena, "its metadata", text_string(&parser->metadata), parser->metadata.length,
                          &parser->listing->metadata, err);
}

static int compare_offset(const void *address, const void *instruction)
{
    int64_t a = *(const int64_t *)address, b = ((const struct isa_instruction *)instruction)->offset;
    return (a > b) - (a < b);
}

static void resolve_addresses(struct parser *parser)
{
    struct listing *listing = parser->listing;
    struct isa_instruction *all = listing->instructions.items;
    for (size_t section = 0; section < listing->sections.count; section++) {
        size_t first = listing->sections.items[section].first;
        size_t end = section + 1 < listing->sections.count ? listing->sections.items[section + 1].first
                                                           : listing->instructions.count;
        for (size_t i = first; i < end && i < parser->target_addresses.count; i++) {
            if (all[i].offset == ISA_ABSENT || !operands_is_direct_branch(&all[i]))
                continue;
            const struct isa_instruction *found =
                bsearch(&parser->target_addresses.items[i], all + first, end - first, sizeof *all, compare_offset);
            all[i].target = found ? found - all : ISA_ABSENT;
        }
    }
}

/* A numbered label may repeat: "1b" is the nearest "1:" before, and "1f" the nearest after. So one pass runs each
 * way, and keeps the latest place of each name. */
static void resolve_labels(struct listing *listing, bool forwards)
{
    struct names names = {0};
    size_t *places = memory_alloc(listing->labels.count, sizeof *places), seen = 0;
    size_t count = listing->instructions.count, labels = listing->labels.count;
    for (size_t step = 0; step < count; step++) {
        size_t i = forwards ? step : count - 1 - step;
        for (; seen < labels; seen++) {
            const struct listing_label *label = &listing->labels.items[forwards ? seen : labels - 1 - seen];
            if (forwards ? label->index > i : label->index <= i)
                break;
            places[names_add(&names, label->name)] = label->index;
        }
        struct isa_instruction *branch = &listing->instructions.items[i];
        if (branch->target != ISA_ABSENT || !operands_is_direct_branch(branch))
            continue;
        size_t digits = strspn(branch->operands, "0123456789");
        bool is_numbered = digits && strcmp(branch->operands + digits, forwards ? "b" : "f") == 0;
        uint32_t label = names_find_bytes(&names, branch->operands, is_numbered ? digits : strlen(branch->operands));
        if (label != NAME_ABSENT && (is_numbered || !digits))
            branch->target = (int64_t)places[label];
    }
    free(places);
    names_free(&names);
}

int listing_parse(struct arena *arena, char *text, struct listing *listing, struct error *err)
{
    *listing = (struct listing){.code_object_version = ISA_ABSENT};
    struct parser parser = {.listing = listing, .arena = arena, .mnemonics = {.vendor = ISA_AMD}, .in_code = true};
    start_section(&parser, "");
    int status = 0;
    for (char *line = NULL; status == 0 && (line = strsep(&text, "\n"));) {
        parser.line++;
        status = read_line(&parser, line, err);
    }
    if (status == 0 && (parser.in_metadata || parser.in_comment) && listing->instructions.count)
        status = error_set(err, "it is cut short: it ends inside %s", parser.in_comment ? "a comment" : "its metadata");
    resolve_addresses(&parser);
    resolve_labels(listing, true);
    resolve_labels(listing, false);
    mnemonics_free(&parser.mnemonics);
    free(parser.metadata.bytes);
    free(parser.target_addresses.items);
    return status;
}

void listing_free(struct listing *listing)
{
    free(listing->instructions.items);
    free(listing->labels.items);
    free(listing->sections.items);
    free(listing->settings.items);
    names_free(&listing->declared);
}
