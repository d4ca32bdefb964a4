/* An AMD instruction as the wait-state rules see it. */
#pragma once

#include <string.h>

#include "base/text.h"
#include "isa/operands.h"
#include "mma/instruction.h"

/* A run of scalar registers, numbered as the hardware does. A count of 0 is any other operand. */
struct scalars {
    uint8_t first, count;
};

enum {
    SCALAR_FLAT_SCRATCH = 102,
    SCALAR_VCC = 106,
    SCALAR_TTMP = 108,
    SCALAR_M0 = 124,
    SCALAR_EXEC = 126,
    SCALAR_LIMIT = 128
};

struct hazard_step {
    const struct isa_instruction *instruction;
    struct operands operands;
    const struct mma_instruction *matrix; /* its entry in the table, or NULL */
    /* Filled by hazard_step_read_scalars. */
    struct scalars scalars[OPERAND_LIMIT]; /* by operand */
    size_t results;                        /* the leading operands that it writes, a carry-out among them */
};

/* After the operands are decoded. False when a scalar register is not given by plain numbers. `for_clauses` adds the
 * inputs of a scalar memory instruction. */
bool hazard_step_read_scalars(struct hazard_step *step, bool for_clauses);

bool hazard_step_writes(const struct hazard_step *step, struct operand registers);
bool hazard_step_writes_scalars(const struct hazard_step *step, struct scalars registers);
bool hazard_step_is_scalar_memory(const struct hazard_step *step);
/* exp, log, rcp, rsq, sqrt, sin and the like, which have a unit of their own. */
bool hazard_step_is_transcendental(const struct hazard_step *step);
/* It writes only some bits or lanes of its destination, so LLVM takes the destination for an input too. */
bool hazard_step_merges_result(const struct hazard_step *step);

static inline bool hazard_step_is(const struct hazard_step *step, const char *prefix)
{
    return text_starts_with(step->instruction->mnemonic, prefix);
}

static inline bool hazard_step_mentions(const struct hazard_step *step, const char *part)
{
    return strstr(step->instruction->mnemonic, part) != NULL;
}
