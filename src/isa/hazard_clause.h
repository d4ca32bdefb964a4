/* Memory instructions of one kind in a row, scalar or vector, are a clause. With XNACK on, the GPU may run a clause
 * again after a page fault, so its inputs must still be there. Any other instruction ends a clause. */
#pragma once

#include "isa/hazard_rules.h"

/* The most earlier instructions of a clause that LLVM ever looks at. */
enum { CLAUSE_REACH = 19 };

bool hazard_clause_continues(const struct hazard_step *earlier, const struct hazard_step *later);

/* `clause` holds an instruction and then those before it in its clause, nearest first. Gives the index of the nearest
 * one that it must be parted from, or 0. */
size_t hazard_clause_conflict(const struct hazard_limits *limits, const struct hazard_step *const *clause, size_t count,
                              struct hazard_need *need);
