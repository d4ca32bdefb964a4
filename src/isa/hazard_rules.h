/* Which pairs of AMD instructions need wait states between them, and how many. */
#pragma once

#include "base/document.h"
#include "isa/hazard_pipeline.h"

/* The `hazards` of data/isa/amd.yaml, with 0 for a rule that the target lacks. */
struct hazard_limits {
    int exec_then_mfma, valu_then_accvgpr_write, accvgpr_write_then_c, accvgpr_write_then_read;
    int accvgpr_read_then_memory, dot_result, f64_then_fma, wmma_result_as_input;
    int clause_break; /* 0 also where clauses are not to be checked */
    int pipeline[PIPELINE_RULES];
    bool has_pipeline_rules, doubts_mixed_accumulation, has_xnack_on, is_strict;
    const struct node *overlaps, *coexecution;
    int longest; /* no rule needs more */
};

/* `is_strict` adds the rules that only LLVM has, and those for XNACK in code that may run without it. */
struct hazard_limits hazard_limits_of(const struct isa_kernel *kernel, const struct mma_set *set, bool is_strict);

/* One operand of an instruction, asking what it must wait for. */
struct hazard_query {
    const struct hazard_limits *limits;
    const struct hazard_step *consumer;
    size_t operand;
    size_t pipeline_rule; /* for hazard_pipeline_rule */
};

struct hazard_need {
    const char *rule, *cause;
    int waits;
    const char *doubt; /* why the rule may not hold, or NULL */
};

struct hazard_rule {
    /* How many wait states back a producer can matter; 0 when the rule does not concern this operand. */
    int (*reach)(const struct hazard_query *query);
    /* True when `producer` is what the operand depends on, which hides all earlier instructions on that path. */
    bool (*matches)(const struct hazard_query *query, const struct hazard_step *producer, struct hazard_need *need);
    bool counts_only_vector; /* v_nop fixes it, where s_nop does not */
};

/* Ends at a NULL reach. */
extern const struct hazard_rule hazard_rules[];
/* Applies one of pipeline_rules, to all operands at once. */
extern const struct hazard_rule hazard_pipeline_rule;
