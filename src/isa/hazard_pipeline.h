/* The wait states that CDNA needs apart from its matrix unit. Each rule has one number for a target. */
#pragma once

#include "isa/hazard_step.h"

enum pipeline_basis {
    PIPELINE_GUIDE,      /* the ISA guide asks for the wait */
    PIPELINE_GUIDE_SGPR, /* the same, for an SGPR: a scalar instruction that uses it does wait for the VALU */
    PIPELINE_ONLY_LLVM,  /* LLVM pads more widely than the guide asks, and hand-written kernels do not follow it */
};

struct pipeline_rule {
    const char *name; /* in findings, and the key of its number in data/isa/amd.yaml */
    const char *cause;
    enum pipeline_basis basis;
    bool (*concerns)(const struct hazard_step *consumer);
    bool (*depends)(const struct hazard_step *producer, const struct hazard_step *consumer);
};

enum { PIPELINE_RULES = 27 };

extern const struct pipeline_rule pipeline_rules[PIPELINE_RULES];
