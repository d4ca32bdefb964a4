/* From each operand, walks the control-flow graph backwards to the nearest instructions that it depends on. */
#include "isa/hazard.h"

#include <string.h>

#include "base/text.h"
#include "isa/hazard_clause.h"
#include "isa/matrix.h"

enum { LONGEST_NOP = 16 }; /* s_nop reads four bits */
/* A hazard that lies behind more than these is only called possible. */
enum { MOST_BRANCHES_FOLLOWED = 4, MOST_STEPS_FOLLOWED = 256 };

struct vertex {
    struct hazard_step step;
    int64_t first_branch_here, next_branch_to_same; /* a list of the branches that go here */
    int waits;                                      /* that it provides */
    int padding;                                    /* that the fixes so far put before it */
    bool falls_through;
    /* Of the latest search that came here. */
    size_t search, toward_consumer;
    int distance;
};

struct checker {
    struct arena *arena;
    struct vertex *vertices;
    size_t count, searches;
    struct hazard_limits limits;
    bool has_true_registers; /* those in the text are those that the hardware uses */
    ARRAY(size_t) pending;
    ARRAY(struct isa_finding) findings;
    ARRAY(size_t) producers; /* by finding */
};

struct search {
    const struct hazard_rule *rule;
    struct hazard_query query;
    size_t consumer;
    const char *doubt; /* of all that it finds, or NULL */
    int reach;
    bool with_fixes;
};

static void relax(struct checker *checker, size_t index, size_t from, int distance)
{
    struct vertex *vertex = &checker->vertices[index];
    if (vertex->search == checker->searches && vertex->distance <= distance)
        return;
    vertex->search = checker->searches;
    vertex->distance = distance;
    vertex->toward_consumer = from;
    *ARRAY_PUSH(checker->pending) = index;
}

static void relax_predecessors(struct checker *checker, size_t index, int distance)
{
    if (index > 0 && checker->vertices[index - 1].falls_through)
        relax(checker, index - 1, index, distance);
    for (int64_t branch = checker->vertices[index].first_branch_here; branch != ISA_ABSENT;
         branch = checker->vertices[branch].next_branch_to_same)
        relax(checker, (size_t)branch, index, distance);
}

static const char *describe_path(const struct checker *checker, size_t producer, size_t consumer)
{
    struct text path = {0};
    size_t at = checker->vertices[producer].toward_consumer;
    for (; at != consumer; at = checker->vertices[at].toward_consumer) {
        const struct isa_instruction *instruction = checker->vertices[at].step.instruction;
        if (text_starts_with(instruction->mnemonic, "s_cbranch_"))
            text_printf(&path, "%s%s at %s %s", path.length ? ", " : "", instruction->mnemonic,
                        isa_instruction_place(instruction).text,
                        checker->vertices[at].toward_consumer == at + 1 ? "not taken" : "taken");
    }
    return text_finish(&path, checker->arena);
}

static const char *describe_fix(struct arena *arena, const struct hazard_rule *rule, int missing)
{
    struct text fix = {0};
    for (int step = 0; missing > 0; missing -= step) {
        step = rule->counts_only_vector ? 1 : missing < LONGEST_NOP ? missing : LONGEST_NOP;
        text_printf(&fix, "%s%s", fix.length ? "; " : "", rule->counts_only_vector ? "v_nop" : "s_nop");
        if (!rule->counts_only_vector)
            text_printf(&fix, " %d", step - 1);
    }
    return text_finish(&fix, arena);
}

static struct isa_instruction keep(struct arena *arena, const struct isa_instruction *instruction)
{
    return (struct isa_instruction){.text = arena_strdup(arena, instruction->text),
                                    .line = instruction->line,
                                    .offset = instruction->offset,
                                    .kind = instruction->kind};
}

static int waits_of(const struct hazard_rule *rule, const struct vertex *vertex)
{
    return rule->counts_only_vector ? hazard_step_is(&vertex->step, "v_") : vertex->waits;
}

static bool rewrites_awaited_sgpr(const struct search *search, const struct hazard_step *step)
{
    if (search->rule != &hazard_pipeline_rule || step->instruction->kind != CLASS_SCALAR ||
        pipeline_rules[search->query.pipeline_rule].basis != PIPELINE_GUIDE_SGPR)
        return false;
    const struct hazard_step *consumer = search->query.consumer;
    for (size_t i = consumer->results; i < consumer->operands.count; i++)
        if (hazard_step_writes_scalars(step, consumer->scalars[i]))
            return true;
    return false;
}

/* How the code from one instruction to another runs, from least to most doubtful. */
enum passage { PASSAGE_TOO_SHORT, PASSAGE_PAST_SCALAR, PASSAGE_PAST_MFMA, PASSAGE_AVOIDABLE };

/* Follows the code forwards with `left` wait states to go. Conditions are not evaluated, so a branch forwards must
 * arrive too early whichever way it goes. A loop is taken to repeat and to end, so either way of its branch will do. */
static enum passage follow(const struct checker *checker, const struct search *search, size_t at, int left,
                           int branches)
{
    enum passage passage = PASSAGE_TOO_SHORT;
    for (size_t steps = 0; at != search->consumer; steps++) {
        if (at >= checker->count || steps == MOST_STEPS_FOLLOWED)
            return PASSAGE_AVOIDABLE;
        const struct vertex *vertex = &checker->vertices[at];
        int64_t target = vertex->step.instruction->target;
        if ((left -= waits_of(search->rule, vertex)) <= 0 || (target == ISA_ABSENT && !vertex->falls_through))
            return PASSAGE_AVOIDABLE;
        if (vertex->step.matrix && vertex->step.matrix->kind == MMA_MFMA)
            passage = PASSAGE_PAST_MFMA;
        else if (passage == PASSAGE_TOO_SHORT && rewrites_awaited_sgpr(search, &vertex->step))
            passage = PASSAGE_PAST_SCALAR;
        if (target != ISA_ABSENT && vertex->falls_through) {
            if (branches == MOST_BRANCHES_FOLLOWED)
                return PASSAGE_AVOIDABLE;
            enum passage taken = follow(checker, search, (size_t)target, left, branches + 1);
            enum passage passed = follow(checker, search, at + 1, left, branches + 1);
            bool is_loop = (size_t)target <= at;
            enum passage rest = (taken < passed) == is_loop ? taken : passed;
            return rest > passage ? rest : passage;
        }
        at = target == ISA_ABSENT ? at + 1 : (size_t)target;
    }
    return passage;
}

static const char *doubt_of(const struct checker *checker, const struct search *search, size_t producer,
                            struct hazard_need need)
{
    static const char *const doubts[] = {
        [PASSAGE_PAST_SCALAR] =
            "a scalar instruction in between rewrites the operand, and such instructions wait for the VALU",
        [PASSAGE_PAST_MFMA] =
            "an MFMA in between counts as one wait state, but takes longer while the matrix unit is busy",
        [PASSAGE_AVOIDABLE] = "it depends on a branch, and this path may be impossible",
    };
    if (search->doubt)
        return search->doubt;
    return need.doubt ? need.doubt : doubts[follow(checker, search, producer + 1, need.waits, 0)];
}

/* Of several rules that one pair breaks, a certain one stands for all, and then the one that misses most. */
static void report(struct checker *checker, const struct search *search, size_t first_finding, size_t producer,
                   struct hazard_need need)
{
    int present = checker->vertices[producer].distance;
    size_t i = first_finding;
    while (i < checker->producers.count && checker->producers.items[i] != producer)
        i++;
    if (i == checker->findings.count) {
        *ARRAY_PUSH(checker->producers) = producer;
        (void)ARRAY_PUSH(checker->findings);
    }
    struct isa_finding *finding = &checker->findings.items[i];
    const char *doubt = doubt_of(checker, search, producer, need);
    if (!finding->rule ||
        (!doubt == !finding->doubt ? need.waits - present >= finding->required - finding->present : !doubt))
        *finding = (struct isa_finding){
            .rule = need.rule,
            .cause = need.cause,
            .producer = keep(checker->arena, checker->vertices[producer].step.instruction),
            .consumer = keep(checker->arena, search->query.consumer->instruction),
            .required = need.waits,
            .present = present,
            .fix = describe_fix(checker->arena, search->rule, need.waits - present),
            .path = describe_path(checker, producer, search->consumer),
            .doubt = doubt,
        };
}

/* Gives the most wait states that any path misses. A vertex is visited again only at a shorter distance, and
 * distances are small, so the work is linear in the vertices within reach. */
static int run_search(struct checker *checker, const struct search *search, size_t first_finding)
{
    int missing = 0;
    checker->searches++;
    relax_predecessors(checker, search->consumer, 0);
    for (size_t next = 0; next < checker->pending.count; next++) {
        size_t index = checker->pending.items[next];
        const struct vertex *vertex = &checker->vertices[index];
        struct hazard_need need = {0};
        if (search->rule->matches(&search->query, &vertex->step, &need)) {
            if (need.waits > vertex->distance && !search->with_fixes)
                report(checker, search, first_finding, index, need);
            missing = need.waits - vertex->distance > missing ? need.waits - vertex->distance : missing;
            continue;
        }
        int distance = vertex->distance + (search->with_fixes ? vertex->padding : 0) + waits_of(search->rule, vertex);
        if (distance < search->reach && index != search->consumer)
            relax_predecessors(checker, index, distance);
    }
    checker->pending.count = 0;
    return missing;
}

static void apply_rule(struct checker *checker, struct search search, size_t first_finding, int *padding)
{
    if ((search.reach = search.rule->reach(&search.query)) <= 0 || run_search(checker, &search, first_finding) == 0)
        return;
    search.with_fixes = true;
    int missing = run_search(checker, &search, first_finding);
    *padding = missing > *padding ? missing : *padding;
}

/* As hazard_clause_conflict, for the clause that an instruction ends. A clause has no branch in it. */
static size_t find_clause_conflict(const struct checker *checker, size_t index, bool with_fixes,
                                   struct hazard_need *need)
{
    const struct hazard_step *clause[CLAUSE_REACH + 1] = {&checker->vertices[index].step};
    size_t count = 1;
    for (; count <= CLAUSE_REACH && count <= index; count++) {
        clause[count] = &checker->vertices[index - count].step;
        if (!hazard_clause_continues(clause[count], clause[0]) ||
            (with_fixes && checker->vertices[index - count + 1].padding))
            break;
    }
    return hazard_clause_conflict(&checker->limits, clause, count, need);
}

static void check_clause(struct checker *checker, size_t index, int *padding)
{
    struct hazard_need need;
    size_t back = find_clause_conflict(checker, index, false, &need);
    if (!back)
        return;
    *ARRAY_PUSH(checker->producers) = index - back;
    *ARRAY_PUSH(checker->findings) = (struct isa_finding){
        .rule = need.rule,
        .cause = need.cause,
        .producer = keep(checker->arena, checker->vertices[index - back].step.instruction),
        .consumer = keep(checker->arena, checker->vertices[index].step.instruction),
        .required = need.waits,
        .fix = describe_fix(checker->arena, &hazard_pipeline_rule, need.waits),
        .path = "",
        .doubt = need.doubt,
    };
    if (!*padding && find_clause_conflict(checker, index, true, &need))
        *padding = need.waits;
}

static void apply_rules(struct checker *checker, struct search search, size_t first_finding, int *padding)
{
    search.query.limits = &checker->limits;
    for (; search.query.operand < search.query.consumer->operands.count; search.query.operand++)
        for (search.rule = hazard_rules; search.rule->reach; search.rule++)
            apply_rule(checker, search, first_finding, padding);
    for (search.rule = &hazard_pipeline_rule; search.query.pipeline_rule < PIPELINE_RULES; search.query.pipeline_rule++)
        apply_rule(checker, search, first_finding, padding);
}

static void check_instruction(struct checker *checker, size_t index)
{
    struct vertex *vertex = &checker->vertices[index];
    size_t first_finding = checker->findings.count;
    int padding = 0;
    /* This goes first, so that a hazard which is found again without the doubt loses it. */
    if (checker->limits.is_strict && hazard_step_merges_result(&vertex->step)) {
        struct hazard_step reader = vertex->step;
        reader.operands.items[0].is_read = true;
        const char *doubt = "LLVM counts the part of the destination that stays as an input";
        apply_rules(checker, (struct search){.query.consumer = &reader, .consumer = index, .doubt = doubt},
                    first_finding, &padding);
    }
    apply_rules(checker, (struct search){.query.consumer = &vertex->step, .consumer = index}, first_finding, &padding);
    if (checker->limits.clause_break)
        check_clause(checker, index, &padding);
    vertex->padding = padding;
    for (size_t i = first_finding; i < checker->findings.count; i++)
        checker->findings.items[i].inserts = padding;
}

static const char renumbers_registers[] = "renumbers the registers of the instructions after it";

/* Returns why the instruction cannot be checked, or NULL. */
static const char *prepare(const struct hazard_limits *limits, struct matrix_finder *finder, struct vertex *vertex)
{
    const struct isa_instruction *instruction = vertex->step.instruction;
    /* A call runs code that is out of sight, and long enough to hide what came before it. */
    vertex->falls_through = operands_falls_through(instruction) && !text_starts_with(instruction->mnemonic, "s_swap") &&
                            !text_starts_with(instruction->mnemonic, "s_call");
    vertex->waits = 1;
    if (strcmp(instruction->mnemonic, "s_nop") == 0) {
        char *end = NULL;
        vertex->waits += (int)(strtoul(instruction->operands, &end, 0) % LONGEST_NOP);
        if (*end)
            return "is not a plain number of wait states";
    }
    if (instruction->kind == CLASS_UNDECODED)
        return "is no instruction that rafter knows";
    if (!operands_decode(instruction, &vertex->step.operands) ||
        (limits->has_pipeline_rules && !hazard_step_read_scalars(&vertex->step, limits->clause_break > 0)))
        return "names registers by symbols or expressions; assemble the listing and give the object";
    if (hazard_step_is(&vertex->step, "s_set_vgpr_msb"))
        return renumbers_registers;
    if (instruction->kind == CLASS_MATRIX && !limits->coexecution &&
        !(vertex->step.matrix = matrix_find(finder, instruction)))
        return "is not in the table of matrix instructions for this architecture";
    if (instruction->kind == CLASS_MATRIX && (vertex->step.operands.count < 4 || !vertex->step.operands.items[0].count))
        return "lacks operands";
    bool is_lost = operands_is_direct_branch(instruction) && instruction->target == ISA_ABSENT;
    return is_lost ? "goes to no instruction of this kernel" : NULL;
}

static void build_graph(struct checker *checker, struct matrix_finder *finder, struct isa_kernel *kernel)
{
    for (size_t i = 0; i < checker->count; i++)
        checker->vertices[i].first_branch_here = ISA_ABSENT;
    for (size_t i = 0; i < checker->count; i++) {
        struct vertex *vertex = &checker->vertices[i];
        const struct isa_instruction *instruction = vertex->step.instruction = &kernel->instructions[i];
        const char *obstacle = prepare(&checker->limits, finder, vertex);
        checker->has_true_registers &= obstacle != renumbers_registers;
        if (obstacle && !kernel->unchecked)
            kernel->unchecked = arena_printf(checker->arena, "%s: '%.120s' %s", isa_instruction_place(instruction).text,
                                             instruction->text, obstacle);
        if (instruction->target == ISA_ABSENT)
            continue;
        vertex->next_branch_to_same = checker->vertices[instruction->target].first_branch_here;
        checker->vertices[instruction->target].first_branch_here = (int64_t)i;
    }
}

static void group_findings(struct checker *checker)
{
    struct names keys = {0};
    ARRAY(size_t) firsts = {0};
    for (size_t i = 0; i < checker->findings.count; i++) {
        struct isa_finding *finding = &checker->findings.items[i];
        const struct hazard_step *producer = &checker->vertices[checker->producers.items[i]].step;
        const void *key[] = {finding->rule, finding->doubt, producer->matrix};
        uint32_t index = names_add_bytes(&keys, key, sizeof key);
        if (index >= firsts.count)
            *ARRAY_PUSH(firsts) = i;
        finding->group = firsts.items[index];
    }
    free(firsts.items);
    names_free(&keys);
}

int hazard_check(struct arena *arena, struct isa_kernel *kernel, bool is_strict, struct error *err)
{
    struct matrix_finder finder;
    if (matrix_finder_start(kernel->arch, &finder, err) < 0)
        return -1;
    struct checker checker = {
        .arena = arena,
        .vertices = memory_alloc(kernel->instruction_count, sizeof *checker.vertices),
        .count = kernel->instruction_count,
        .limits = hazard_limits_of(kernel, finder.set, is_strict),
        .has_true_registers = true,
    };
    build_graph(&checker, &finder, kernel);
    for (size_t i = 0; checker.has_true_registers && i < checker.count; i++)
        check_instruction(&checker, i);
    group_findings(&checker);
    kernel->finding_count = checker.findings.count;
    if (checker.findings.count)
        kernel->findings = arena_copy(arena, checker.findings.items, checker.findings.count, sizeof *kernel->findings);
    free(checker.vertices);
    free(checker.pending.items);
    free(checker.findings.items);
    free(checker.producers.items);
    matrix_finder_free(&finder);
    return 0;
}
