/* What rafter knows about a kernel from its code. */
#pragma once

#include <stdint.h>

#include "base/memory.h"

/* For an integer that the code does not give. */
enum { ISA_ABSENT = -1 };

enum isa_vendor { ISA_AMD, ISA_NVIDIA };

/* Whether AMD code is built for a GPU that repeats memory instructions after a page fault. */
enum isa_xnack { XNACK_ANY, XNACK_OFF, XNACK_ON };

enum isa_class {
    CLASS_MATRIX,
    CLASS_VECTOR,
    CLASS_SCALAR,
    CLASS_MEMORY,
    CLASS_SHARED,
    CLASS_BRANCH,
    CLASS_WAIT,
    CLASS_OTHER,
    CLASS_COUNT,
    CLASS_UNDECODED = CLASS_COUNT, /* a word or line that is no known instruction */
};

extern const char *const isa_class_names[CLASS_COUNT];

/* A line of source, and where the function that holds it was inlined. */
struct isa_source {
    const char *file;
    const char *function; /* as the code spells it; "" for the kernel itself */
    int64_t line;
    int64_t file_bytes; /* when it was compiled */
    const struct isa_source *caller;
    const struct isa_source *own; /* of this one and its callers, the innermost in the user's own code */
};

struct isa_instruction {
    const char *text, *mnemonic;
    const char *operands; /* the rest of the text */
    const char *label;    /* one that stands before it, or NULL */
    int64_t line;         /* in a listing */
    int64_t offset;       /* bytes from the kernel's start */
    int64_t target;       /* the index that a branch goes to */
    enum isa_class kind;
    const struct isa_source *source; /* or NULL */
};

/* The uses of one matrix instruction in a kernel's code. */
struct isa_matrix_use {
    const char *mnemonic;
    const char *inputs; /* the types of A and B, or "" */
    const char *scope;  /* who executes it together: wave, warp or warpgroup */
    int64_t count, m, n, k;
    int64_t flops; /* of one execution; integer operations for integer inputs, and as if dense for a sparse A */
    bool is_sparse, is_integer;
};

/* Two instructions with too few wait states between them. */
struct isa_finding {
    const char *rule, *cause;
    struct isa_instruction producer, consumer;
    int required, present;
    const char *fix; /* to put before the consumer */
    int inserts;     /* the wait states still missing there once the earlier findings are fixed */
    /* The conditional branches between the two, whose conditions may never hold together; "" for none. */
    const char *path;
    const char *doubt; /* why the hazard is only possible, or NULL when it is certain */
    size_t group;      /* the kernel's first finding with the same rule, doubt and MFMA opcode */
};

struct isa_occupancy {
    const char *missing;  /* why there is no figure, or NULL */
    const char *estimate; /* why it is only a bound, or NULL */
    const char *limit;    /* registers, scalar registers, shared, slots or waves */
    double percent, waves_per_simd;
    int64_t register_waves_per_simd; /* if only registers counted */
};

struct isa_resources {
    int64_t registers; /* per thread; includes accum_registers where the two share a file */
    int64_t accum_registers, scalar_registers;
    int64_t allocated_registers, accum_offset; /* from AMD's kernel descriptor */
    int64_t shared_bytes;                      /* static, per block */
    int64_t scratch_bytes;                     /* per thread */
    int64_t spilled_registers;
    int64_t wave_size;
    int64_t paired_units; /* 1 when a block may spread over both CUs of an RDNA workgroup processor */
};

struct isa_launch {
    int64_t threads, dynamic_shared_bytes; /* of a block */
    const char *origin;                    /* where the threads came from, or NULL */
};

struct isa_kernel {
    const char *symbol, *name; /* as the code spells it; demangled */
    const char *file, *arch;
    enum isa_vendor vendor;
    enum isa_xnack xnack;
    bool is_function; /* device code that cannot be launched */
    int64_t code_object_version;
    struct isa_resources resources;
    struct isa_launch launch;
    struct isa_occupancy occupancy;

    const char *section; /* these say where the code lies in its object */
    uint64_t address;
    size_t symbol_index, file_offset;
    int64_t code_bytes;

    const char *missing;                  /* why the rest is unknown, or NULL */
    struct isa_instruction *instructions; /* NULL unless they were asked for */
    size_t instruction_count;             /* undecoded ones included */
    int64_t mix[CLASS_COUNT], undecoded;
    struct isa_matrix_use *matrix; /* most FLOPs first */
    size_t matrix_count;

    const char *without_lines; /* why a line table that the code has was not read, or NULL */

    const char *unchecked; /* why wait states were not, or not all, checked; or NULL */
    struct isa_finding *findings;
    size_t finding_count;
};

/* The kernels of one code object or listing. All zeros is empty. */
struct isa_object {
    ARRAY(struct isa_kernel) kernels;
    struct arena arena;
};

/* Adds a kernel of which nothing else is known. The address holds until the next call. */
struct isa_kernel *isa_object_add(struct isa_object *object, enum isa_vendor vendor, const char *arch,
                                  const char *symbol);
void isa_object_free(struct isa_object *object);

/* "line 12" in a listing, else "0x01c4". */
struct isa_place {
    char text[32];
};
struct isa_place isa_instruction_place(const struct isa_instruction *instruction);
