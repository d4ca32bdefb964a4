/* Lays one function's samples over its instructions. */
#include "code/profile.h"

#include "base/text.h"
#include "code/blame.h"
#include "isa/classes.h"
#include "isa/routine.h"

/* One count on its way into the profile's table. */
struct entry {
    size_t at;
    const char *reason;
    double count;
};

struct loader {
    struct code_index *index;
    struct code_profile *profile;
    ARRAY(struct isa_operation) operations;
    ARRAY(struct entry) entries;
};

static int compare_text(const struct isa_operation *a, const struct isa_operation *b)
{
    int order = strcmp(a->text, b->text);
    for (const struct isa_source *x = a->source, *y = b->source; !order && x != y; x = x->caller, y = y->caller) {
        if (!x || !y)
            return x ? 1 : -1;
        order = x->line != y->line ? (x->line < y->line ? -1 : 1) : strcmp(x->file, y->file);
    }
    return order;
}

/* rocprofv3's CSV has no offsets, which leaves only the text and the line to tell instructions apart. */
static int compare_operations(const void *left, const void *right)
{
    const struct isa_operation *a = left, *b = right;
    return a->offset != b->offset ? (a->offset < b->offset ? -1 : 1) : a->offset == UNKNOWN ? compare_text(a, b) : 0;
}

static size_t find_operation(const struct loader *loader, size_t count, const struct isa_operation *wanted)
{
    const struct isa_operation *found =
        count ? bsearch(wanted, loader->operations.items, count, sizeof *wanted, compare_operations) : NULL;
    return found ? (size_t)(found - loader->operations.items) : SIZE_MAX;
}

static void sort_distinct(struct loader *loader)
{
    struct isa_operation *all = loader->operations.items;
    size_t kept = 0, ordered = 1;
    while (ordered < loader->operations.count && compare_operations(&all[ordered - 1], &all[ordered]) < 0)
        ordered++;
    if (ordered >= loader->operations.count) /* as a function's own instructions are */
        return;
    qsort(all, loader->operations.count, sizeof *all, compare_operations);
    for (size_t i = 0; i < loader->operations.count; i++)
        if (!kept || compare_operations(&all[kept - 1], &all[i]) != 0)
            all[kept++] = all[i];
    loader->operations.count = kept;
}

static struct isa_operation operation_at(int64_t offset)
{
    return (struct isa_operation){.offset = offset, .text = "", .target_offset = ISA_ABSENT};
}

static struct isa_operation operation_of_sample(const struct loader *loader, uint32_t row)
{
    const struct pc_sample *sample = &loader->index->recording->pc_samples.items[row];
    struct isa_operation operation = operation_at(sample->offset);
    operation.text = sample->instruction;
    operation.source = *sample->source ? source_book_parse(&loader->index->sources, sample->source) : NULL;
    return operation;
}

static void list_operations(struct loader *loader)
{
    struct code_index *index = loader->index;
    struct code_profile *profile = loader->profile;
    const struct recording *recording = index->recording;
    const uint32_t *first =
        profile->function ? &index->first_instruction[profile->function - recording->functions.items] : NULL;
    for (uint32_t i = first ? first[0] : 0; first && i < first[1]; i++) {
        const struct instruction *row = &recording->instructions.items[index->instruction_order[i]];
        *ARRAY_PUSH(loader->operations) =
            (struct isa_operation){.offset = row->offset,
                                   .word = {(uint64_t)row->low_bits, (uint64_t)row->high_bits},
                                   .text = row->text,
                                   .target_offset = row->target,
                                   .source = source_book_location(&index->sources, row->location)};
    }
    sort_distinct(loader);
    size_t known = loader->operations.count;
    profile->routine.is_whole = known > 0;
    for (size_t i = 0; i < profile->samples.count + profile->counts.count; i++) {
        struct isa_operation operation =
            i < profile->samples.count
                ? operation_of_sample(loader, profile->samples.items[i])
                : operation_at(
                      recording->instruction_counts.items[profile->counts.items[i - profile->samples.count]].offset);
        if (find_operation(loader, known, &operation) == SIZE_MAX)
            *ARRAY_PUSH(loader->operations) = operation;
    }
    sort_distinct(loader);
}

static void list_entries(struct loader *loader)
{
    struct code_profile *profile = loader->profile;
    const struct recording *recording = loader->index->recording;
    struct arena *arena = &loader->index->arena;
    size_t count = loader->operations.count;
    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct pc_sample *sample = &recording->pc_samples.items[profile->samples.items[i]];
        struct isa_operation operation = operation_of_sample(loader, profile->samples.items[i]);
        *ARRAY_PUSH(loader->entries) =
            (struct entry){find_operation(loader, count, &operation),
                           *sample->stall_reason ? sample->stall_reason : "unknown", (double)sample->count};
    }
    profile->executions = profile->counts.count ? arena_alloc(arena, count, sizeof(double)) : NULL;
    for (size_t i = 0; i < profile->counts.count; i++) {
        const struct instruction_count *row = &recording->instruction_counts.items[profile->counts.items[i]];
        struct isa_operation operation = operation_at(row->offset);
        size_t at = find_operation(loader, count, &operation);
        profile->executions[at] += (double)row->executions;
        if (!profile->is_traced)
            continue;
        *ARRAY_PUSH(loader->entries) = (struct entry){at, STATE_ISSUED, (double)row->issue_cycles};
        *ARRAY_PUSH(loader->entries) = (struct entry){at, "stalled", (double)row->stall_cycles};
        *ARRAY_PUSH(loader->entries) = (struct entry){at, "idle", (double)row->idle_cycles};
    }
}

/* The executed mix comes from exact counts where there are any, and else from the samples in which a warp issued. */
static void find_mix(struct loader *loader)
{
    struct code_profile *profile = loader->profile;
    size_t count = loader->operations.count;
    double all_issued = 0, all_executions = 0;
    for (const struct entry *entry = loader->entries.items; entry < loader->entries.items + loader->entries.count;
         entry++) {
        double amount = strcmp(entry->reason, STATE_ISSUED) == 0 ? entry->count : 0;
        loader->operations.items[entry->at].heat += amount;
        all_issued += amount;
        profile->has_states |= strcmp(entry->reason, "unknown") != 0;
    }
    for (size_t i = 0; profile->executions && i < count; i++)
        all_executions += profile->executions[i];
    double per_execution = all_issued > 0 && all_executions > 0 ? all_issued / all_executions : 1;
    for (size_t i = 0; profile->executions && all_executions > 0 && i < count; i++)
        loader->operations.items[i].heat = profile->executions[i] * per_execution;
}

/* The block and the GPU are those of the first launch that may have run this code. */
static void describe_launch(const struct recording *recording, struct code_profile *profile)
{
    struct routine *routine = &profile->routine;
    const struct function *function = profile->function;
    const char *device_arch = recording->devices.count ? recording->devices.items[0].arch : "";
    routine->arch = function && *function->arch ? function->arch : device_arch;
    routine->vendor = sass_capability(routine->arch) ? ISA_NVIDIA : ISA_AMD;
    /* From gfx10 on, a kernel chooses its wave size. */
    routine->wave_size = routine->vendor == ISA_NVIDIA ? 32 : text_starts_with(routine->arch, "gfx9") ? 64 : ISA_ABSENT;
    memset(routine->block, UNKNOWN, sizeof routine->block);
    for (uint32_t i = 0; i < recording->shapes.count; i++) {
        const struct shape *shape = recording_shape(recording, i);
        bool fits = !function || function->registers == UNKNOWN || function->registers == shape->registers;
        if (shape->kernel == profile->kernel && (fits || routine->block[0] == UNKNOWN))
            memcpy(routine->block, shape->block, sizeof routine->block);
        if (shape->kernel == profile->kernel && fits)
            break;
    }
}

/* A thread trace does not name its GPU, but the generations differ in how they wait. */
static void guess_generation(struct routine *routine)
{
    static const char *const marks[][2] = {{"s_wait_", "gfx12"}, {"s_waitcnt_vscnt", "gfx10"}, {"s_clause", "gfx10"}};
    for (size_t mark = 0; mark < COUNT_OF(marks); mark++)
        for (size_t i = 0; !*routine->arch && i < routine->count; i++)
            if (text_starts_with(routine->operations[i].text, marks[mark][0]))
                routine->arch = marks[mark][1];
}

/* Hopper reports the wait for a wgmma as one at a barrier, and some of AMD's sources report no reason at all. */
static const char *reason_at(const struct isa_operation *operation, const char *reason, uint64_t barrier,
                             uint64_t warpgroup_wait)
{
    if (operation->classes & warpgroup_wait && strcmp(reason, "barrier") == 0)
        return "gmma";
    if (strcmp(reason, "unknown") != 0 && strcmp(reason, "stalled") != 0)
        return reason;
    return operation_waits(operation) ? "waitcnt" : operation->classes & barrier ? "barrier_wait" : reason;
}

static int fill_table(struct loader *loader, struct error *err)
{
    struct code_profile *profile = loader->profile;
    struct arena *arena = &loader->index->arena;
    struct entry *first = loader->entries.items, *end = first + loader->entries.count;
    const uint64_t barrier = class_find("barrier"), warpgroup_wait = class_find("warpgroup_wait");
    struct names reasons = {0};
    profile->states = arena_alloc(arena, STATE_LIMIT, sizeof *profile->states);
    for (struct entry *entry = first; entry < end && reasons.count <= STATE_LIMIT; entry++) {
        entry->reason = reason_at(&profile->routine.operations[entry->at], entry->reason, barrier, warpgroup_wait);
        if (names_add(&reasons, entry->reason) == profile->state_count && profile->state_count < STATE_LIMIT)
            profile->states[profile->state_count++] = stall_state_of(entry->reason);
    }
    bool fits = reasons.count <= STATE_LIMIT;
    profile->own = arena_alloc(arena, profile->routine.count, profile->state_count * sizeof(double));
    profile->blamed = arena_alloc(arena, profile->routine.count, profile->state_count * sizeof(double));
    for (const struct entry *entry = first; fits && entry < end; entry++)
        profile->own[entry->at * profile->state_count + names_find(&reasons, entry->reason)] += entry->count;
    names_free(&reasons);
    return fits ? 0 : error_set(err, "a kernel's samples have more than the limit of %d stall reasons", STATE_LIMIT);
}

/* The instructions are sorted, and there is at least one. */
static int check_offsets(const struct routine *routine, struct error *err)
{
    int64_t first = routine->operations[0].offset, last = routine->operations[routine->count - 1].offset;
    if (first < UNKNOWN || last > INT64_MAX / 2)
        return error_set(err, "the recording holds an instruction at the offset %lld",
                         (long long)(first < UNKNOWN ? first : last));
    return 0;
}

int code_profile_load(struct code_index *index, struct code_profile *profile, struct error *err)
{
    if (profile->is_loaded)
        return 0;
    struct loader loader = {.index = index, .profile = profile};
    struct routine *routine = &profile->routine;
    describe_launch(index->recording, profile);
    list_operations(&loader);
    list_entries(&loader);
    find_mix(&loader);
    routine->count = loader.operations.count;
    routine->operations =
        arena_copy(&index->arena, loader.operations.items, routine->count, sizeof *routine->operations);
    guess_generation(routine);
    int status = check_offsets(routine, err) < 0 || routine_decode(routine, &index->arena, err) < 0
                     ? -1
                     : fill_table(&loader, err);
    if (status == 0)
        blame_stalls(routine, profile->states, profile->state_count, profile->own, profile->blamed);
    for (size_t i = 0; status == 0 && i < routine->count; i++) {
        profile->has_code |= *routine->operations[i].mnemonic != '\0';
        profile->has_order |= routine->operations[i].offset != UNKNOWN;
        profile->has_lines |= routine->operations[i].source != NULL;
    }
    profile->is_loaded = status == 0;
    free(loader.operations.items);
    free(loader.entries.items);
    return status;
}
