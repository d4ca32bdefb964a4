/* Instructions from text: AMD assembly as compilers, people and llvm-objdump write it, and SASS. */
#pragma once

#include "base/document.h"
#include "base/names.h"
#include "isa/kernel.h"

struct listing_label {
    const char *name;
    size_t index; /* of the instruction after it */
};

/* Instructions whose addresses rise, or one stretch of a listing that has no addresses. */
struct listing_section {
    const char *name;
    size_t first;
};

/* A .amdhsa_NAME line of a kernel descriptor. */
struct listing_setting {
    const char *kernel, *name;
    int64_t value;
};

/* A whole AMD listing, not yet divided into kernels. Its offsets are addresses and its targets index all of it. */
struct listing {
    ARRAY(struct isa_instruction) instructions;
    ARRAY(struct listing_label) labels;
    ARRAY(struct listing_section) sections;
    ARRAY(struct listing_setting) settings;
    struct names declared; /* the functions that a directive names */
    const char *arch;      /* or NULL */
    enum isa_xnack xnack;
    const struct node *metadata;
    int64_t code_object_version;
    const char *unexpanded; /* the first use of macros or conditions, or NULL */
};

/* Changes the text; strings are copied to the arena. Release the listing after a failure too. */
int listing_parse(struct arena *arena, char *text, struct listing *listing, struct error *err);
void listing_free(struct listing *listing);
/* Gives the kernel instructions [first, end) less the padding at their end. They live in the arena. */
void listing_cut(const struct listing *listing, size_t first, size_t end, struct arena *arena,
                 struct isa_kernel *kernel);
/* Appends the kernels of a user's listing, with their instructions. `arch`, or NULL, serves when it names none. */
int listing_read_amd(char *text, const char *arch, struct isa_object *object, struct error *err);

bool listing_is_sass(const char *text);
/* The same for SASS; instructions and their strings live in `arena`. */
void listing_read_sass(char *text, const char *arch, struct arena *arena, struct isa_object *object);
